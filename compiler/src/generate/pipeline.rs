//! The struct `Rules`, and its implementation of `Pipeline`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::value::{index, variant};
use super::{Generator, unless_unused};
use crate::optimise::Target;
use crate::plan::{Epoch, JoinMethod, NodeId, Op};

impl Generator<'_> {
    /// Everything but the manifest and what drives the pipeline.
    pub(super) fn rules(&mut self) -> TokenStream {
        self.analysed.nodes().for_each(|node| self.declare(node));
        let continuous = self.analysed.nodes().filter(|&node| self.plan[node].once.is_none());
        let flush = |node| {
            let (flush, enter) = (self.flushes.get(&node)?, self.enter(node));
            Some(quote!(#enter #flush))
        };
        let commit = continuous.filter_map(flush).collect();
        self.method(
            &format_ident!("commit"),
            "Ends an event or statement: emits what it changed, and what has come due.",
            &[],
            quote!(),
            commit,
        );
        let mut steps = Vec::new();
        for number in 0..self.plan.steps.len() {
            let (name, step) = (format_ident!("statement_{}", number + 1), self.step(number));
            self.method(
                &name,
                &format!(
                    "Runs the statement of `{}`.",
                    self.plan[NodeId(self.plan.steps[number].nodes.end - 1)].owner
                ),
                &[],
                quote!(),
                step,
            );
            steps.push(quote!(self.#name(cx, out);));
        }
        let implementation = self.implementation(steps.split_at(self.plan.steps_before_input));
        let methods = std::mem::take(&mut self.methods);
        let code = quote!(#implementation #(#methods)*);
        self.shared_fields(&code);
        let parts = self.parts(|name| reads_field(&code, name));
        let groups = self.analysed.stream_groups().iter().map(|group| {
            let streams = group.iter().copied().map(index);
            quote!(&[#(#streams),*])
        });
        let generics = (self.target == Target::Embedded).then(|| quote!(<Emit: FnMut(Output<'_>)>));
        let (out, inspection) = (self.pipeline_out(), self.inspection());
        let (fields, initial_values) = (&self.fields, &self.initial_values);
        let visibility = (self.target == Target::Embedded).then(|| quote!(pub(super)));
        quote! {
            impl #generics Pipeline<#out> for Rules {
                #implementation

                fn parts(&mut self) -> Vec<Part<'_>> { #parts }

                fn stream_groups(&self) -> &'static [&'static [usize]] { &[#(#groups),*] }

                #inspection
            }

            /// The state of every operator.
            #visibility struct Rules { #(#fields),* }

            impl Rules {
                #visibility fn new() -> Self { Self { #(#initial_values),* } }

                #(#methods)*
            }
        }
    }

    /// Adds those of the fields that belong to no one node which `code` uses.
    fn shared_fields(&mut self, code: &TokenStream) {
        let (inputs, steps) = (index(self.plan.inputs.len()), index(self.plan.steps.len()));
        let epochs = self.plan.inputs.iter().map(|input| match input.epoch {
            Epoch::Guessed => quote!(Epoch::default()),
            Epoch::ByMagnitude => quote!(Epoch::by_magnitude()),
            Epoch::Fixed(unit) => {
                let unit = variant(unit);
                quote!(Epoch::fixed(EpochUnit::#unit))
            }
        });
        let shared = [
            (
                "epochs",
                " How each input's numbers stand for instants.",
                quote!([Epoch; #inputs]),
                quote!([#(#epochs),*]),
            ),
            (
                "ended",
                " Whether each input has ended.",
                quote!([bool; #inputs]),
                quote!([false; #inputs]),
            ),
            (
                "started",
                " Whether each statement that starts a view or rule has run.",
                quote!([Cell<bool>; #steps]),
                quote!([const { Cell::new(false) }; #steps]),
            ),
            (
                "history",
                " What earlier runs have done.",
                quote!(History),
                quote!(History::default()),
            ),
            (
                "firings",
                " How many windows have emitted their rows.",
                quote!(Cell<i64>),
                quote!(Cell::new(0)),
            ),
        ];
        for (name, about, ty, initial) in
            shared.into_iter().filter(|(name, ..)| reads_field(code, name))
        {
            let name = format_ident!("{name}");
            self.fields.push(quote!(#[doc = #about] #name: #ty));
            self.initial_values.push(quote!(#name: #initial));
        }
    }

    fn implementation(&self, (before, after): (&[TokenStream], &[TokenStream])) -> TokenStream {
        let (mut start, mut tick, mut end) =
            (TokenStream::new(), TokenStream::new(), TokenStream::new());
        for stamp in
            self.analysed.nodes().filter(|&node| matches!(self.plan[node].op, Op::Stamp(_)))
        {
            let (clock, streams): (_, Vec<_>) =
                (self.name(stamp), self.analysed.streams(stamp).into_iter().map(index).collect());
            if !streams.is_empty() {
                let enter = self.enter(stamp);
                start.extend(quote!(#enter self.#clock.start(#(live[#streams])||*, cx);));
                tick.extend(quote!(#enter self.#clock.tick(cx);));
                // Each clock ends only after what comes before it has been emitted.
                end.extend(quote!(if #(self.ended[#streams])&&* { self.#clock.end(); self.commit(cx, out); }));
            }
        }
        let outside_steps = self
            .analysed
            .nodes()
            .filter(|node| !self.plan.steps.iter().any(|step| step.nodes.contains(&node.0)));
        start.extend(outside_steps.filter_map(|node| self.start_total(node)));
        let end = if end.is_empty() { end } else { quote!(self.ended[input] = true; #end) };
        let reads = self.plan.inputs.iter().enumerate().map(|(number, input)| {
            let (number, method) = (index(number), self.name(input.source));
            quote!(#number => batch.each(from, cx, |event| self.#method(event, until, cx, out)),)
        });
        let read = if self.plan.inputs.is_empty() {
            quote!(None)
        } else {
            quote!(match input { #(#reads)* _ => None })
        };
        let summaries = self.analysed.nodes().filter(|_| self.target == Target::Binary).filter_map(|node| {
            let Op::Join(join) = &self.plan[node].op else { return None };
            let (name, JoinMethod::Lookup { table: Some(table), .. }) = (self.name(node), &join.method) else { return None };
            Some(quote!(if let Some(notice) = self.#name.borrow().summary(#table) { out.notice(&notice); }))
        });
        let (out, resume) = (self.pipeline_out(), self.resume_views());
        let method = |name: TokenStream,
                      parameters: &[TokenStream],
                      returns: TokenStream,
                      body: TokenStream| {
            let parameters = parameters
                .iter()
                .cloned()
                .chain([quote!(cx: &Context), quote!(out: &mut #out)])
                .map(|parameter| unless_unused(parameter, &body));
            quote!(fn #name(&mut self, #(#parameters),*) #returns { #body })
        };
        let methods = [
            method(
                quote!(start),
                &[quote!(live: &[bool])],
                quote!(),
                quote!(#resume #start self.commit(cx, out); #(#before)*),
            ),
            method(
                quote!(read),
                &[
                    quote!(input: usize),
                    quote!(batch: &Batch),
                    quote!(from: usize),
                    quote!(until: Micros),
                ],
                quote!(-> Option<Paused>),
                read,
            ),
            method(quote!(tick), &[], quote!(), quote!(#tick self.commit(cx, out);)),
            method(quote!(end), &[quote!(input: usize)], quote!(), end),
            method(quote!(finish), &[], quote!(), quote!(#(#summaries)* #(#after)*)),
        ];
        quote!(#(#methods)*)
    }

    fn pipeline_out(&self) -> TokenStream {
        if self.target == Target::Binary { quote!(shell::Outputs) } else { quote!(Emit) }
    }
}

/// Whether code has `self.name`.
fn reads_field(code: &TokenStream, name: &str) -> bool {
    use proc_macro2::TokenTree::{Group, Ident};
    let tokens: Vec<_> = code.clone().into_iter().collect();
    tokens.windows(3).any(|three| matches!(three, [Ident(receiver), _, Ident(field)] if receiver == "self" && field == name))
        || tokens.iter().any(|token| matches!(token, Group(group) if reads_field(&group.stream(), name)))
}
