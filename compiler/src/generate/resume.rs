//! Saving state, and taking up a restored run where it stopped.

use proc_macro2::TokenStream;
use quote::quote;
use rulec_runtime::pipeline::OutputKind;

use super::Generator;
use super::value::index;
use crate::analyse::{has_state, meaning, stands_alone};
use crate::optimise::Target;
use crate::plan::{Alert, Clock, Join, JoinMethod, NodeId, Op, Step};
use crate::types::Type;

/// An id, in hexadecimal.
pub fn id(id: u64) -> TokenStream {
    format!("{id:#018x}").parse().unwrap_or_default()
}

fn width(ty: Type) -> TokenStream {
    let bytes = index(match ty {
        Type::Bool => 1,
        Type::Int2 => 2,
        Type::Int4 | Type::Float4 | Type::Date => 4,
        Type::Int8 | Type::Float8 | Type::Time | Type::Timestamp | Type::Timestamptz => 8,
        Type::Interval => 16,
        Type::Numeric => return quote!(Width::Numeric),
        Type::Text | Type::Bytea => return quote!(Width::Text),
        Type::Json => return quote!(Width::Json),
    });
    quote!(Width::Fixed(#bytes))
}

fn part(number: u64, about: &str, state: TokenStream) -> TokenStream {
    let id = id(number);
    quote!(Part { id: #id, about: #about, state: State::#state })
}

impl Generator<'_> {
    pub(super) fn state_id(&self, node: NodeId) -> u64 {
        self.resume.id(self.analysed, node)
    }

    /// The body of `Pipeline::parts`. `has_field` says which of the shared fields there are.
    pub(super) fn parts(&self, has_field: impl Fn(&str) -> bool) -> TokenStream {
        let mut parts: Vec<_> =
            self.analysed.nodes().flat_map(|node| self.parts_of(node)).collect();
        if has_field("history") {
            parts.push(part(meaning::of("history"), "", quote!(Operator(&mut self.history))));
        }
        let mut epochs = Vec::new();
        for (number, input) in self.plan.inputs.iter().enumerate() {
            let source = self.state_id(input.source);
            // A table that starts afresh must be read afresh.
            let table = self.analysed.nodes().find(|&node| {
                matches!(self.plan[node].op, Op::Table(_)) && self.plan[node].owner == input.name
            });
            let (read, position) =
                (table.map_or(source, |table| self.state_id(table)), index(number));
            parts.push(part(meaning::of(("read", read)), "", quote!(Input(#position))));
            if has_field("epochs") {
                epochs.push(quote::format_ident!("epoch_{number}"));
                let epoch = &epochs[number];
                parts.push(part(meaning::of(("epoch", source)), "", quote!(Operator(#epoch))));
            }
        }
        let epochs = (!epochs.is_empty()).then(|| quote!(let [#(#epochs),*] = &mut self.epochs;));
        quote!(#epochs vec![#(#parts),*])
    }

    fn parts_of(&self, node: NodeId) -> Vec<TokenStream> {
        let (op, owner) = (&self.plan[node].op, &self.plan[node].owner);
        if let Op::Output { index: output, .. } = op
            && self.plan.outputs[*output].kind == OutputKind::View
        {
            if self.is_kept(*output) {
                let (name, about) = (self.name(node), format!("the rows of `{owner}`"));
                return vec![part(
                    self.state_id(node),
                    &about,
                    quote!(Operator(self.#name.get_mut())),
                )];
            }
            let output = index(*output);
            return vec![part(self.state_id(node), "", quote!(View(#output)))];
        }
        if let (Op::Relay(clock), None) = (op, self.plan[node].once) {
            let name = self.name(node);
            let number = meaning::of(("relay", self.clock_id(clock)));
            return vec![part(number, "", quote!(Operator(&mut self.#name)))];
        }
        if !has_state(self.analysed, node) {
            return Vec::new();
        }
        let (number, name) = (self.state_id(node), self.name(node));
        let about = |noun| format!("the {noun} of `{owner}`");
        let operator = |noun| part(number, &about(noun), quote!(Operator(self.#name.get_mut())));
        let loaded = |noun, state, input: Option<usize>| match input.map(index) {
            Some(input) => part(number, &about(noun), quote!(Loaded(#state, #input))),
            None => part(number, &about(noun), quote!(Operator(#state))),
        };
        let own_input =
            self.plan.inputs.iter().rposition(|input| input.name == *owner && input.source < node);
        vec![match op {
            Op::Table(table) if table.watermark.is_some() => {
                return vec![
                    loaded("rows", quote!(&mut self.#name.0), own_input),
                    part(meaning::of(("clock", number)), "", quote!(Operator(&mut self.#name.1))),
                ];
            }
            Op::Table(_) => loaded("rows", quote!(&mut self.#name), own_input),
            Op::Stamp(_) => part(number, "", quote!(Operator(&mut self.#name))),
            Op::Alert(alert) => {
                let columns = self.alert_columns(alert);
                part(
                    number,
                    &format!("the alert `{owner}`"),
                    quote!(Alert(self.#name.get_mut(), #columns)),
                )
            }
            Op::Analytic(_) => operator("previous values"),
            Op::Window(_) => operator("windows"),
            Op::Group(_) => operator("groups"),
            Op::Join(Join { method: JoinMethod::Lookup { .. }, .. }) => loaded(
                "join",
                quote!(self.#name.get_mut()),
                self.analysed.only_input(self.plan[node].inputs[1]),
            ),
            Op::Join(_) => operator("join"),
            Op::Top(_) | Op::Over(_) => operator("partitions"),
            Op::Store => operator("rows"),
            _ => operator("waiting rows"),
        }]
    }

    /// Equal for two clocks only if they have the same watermark.
    fn clock_id(&self, clock: &Clock) -> u64 {
        match clock {
            Clock::Of(node) => {
                let lateness = match &self.plan[*node].op {
                    Op::Relay(relayed) => return self.clock_id(relayed),
                    Op::Stamp(stamp) => stamp.lateness,
                    Op::Table(table) => table.watermark.as_ref().map(|(_, lateness)| *lateness),
                    _ => None,
                };
                meaning::of((self.state_id(*node), lateness))
            }
            Clock::Merge(both) => meaning::of(both.each_ref().map(|clock| self.clock_id(clock))),
            Clock::Behind(clock, lag) => meaning::of(("behind", self.clock_id(clock), lag)),
            Clock::Aligned(clock, step, offset) => {
                meaning::of((self.clock_id(clock), step, offset))
            }
        }
    }

    fn alert_columns(&self, alert: &Alert) -> TokenStream {
        let columns = alert.selected.iter().map(|&column| {
            let (meaning, width) =
                (id(self.resume.meanings.column(column)), width(self.plan[column].ty));
            quote!((#meaning, #width))
        });
        quote!(&[#(#columns),*])
    }

    /// Code that tells the shell which key the alert's next row is for.
    pub(super) fn announce(&self, node: NodeId) -> Option<TokenStream> {
        let is_own = |output: &crate::plan::Output| {
            self.plan[output.node].owner == self.plan[node].owner && output.node > node
        };
        let output = self.plan.outputs.iter().position(is_own).map(index)?;
        let id = id(self.state_id(node));
        (self.target == Target::Binary).then(|| quote!(out.announce(#output, #id, &transition);))
    }

    /// The circle that a step fills, if it starts a view or rule.
    fn circle_of(&self, step: &Step) -> Option<u64> {
        step.roots.iter().find_map(|&root| self.resume.circle(root))
    }

    /// Code that marks the restored views and rules as started, and prepares to fill the others.
    pub(super) fn resume_views(&self) -> TokenStream {
        let steps = self.plan.steps.iter().enumerate().filter_map(|(number, step)| {
            let (number, circle) = (index(number), id(self.circle_of(step)?));
            Some(quote!(self.started[#number].set(self.history.resumes(#circle));))
        });
        let groups = self.analysed.nodes().filter_map(|node| {
            let is_group =
                matches!(self.plan[node].op, Op::Group(_)) && has_state(self.analysed, node);
            let circle =
                self.resume.circle(node).filter(|_| is_group && stands_alone(self.analysed, node));
            let (circle, name) = (id(circle?), self.name(node));
            Some(quote!(if !self.history.resumes(#circle) { self.#name.get_mut().show_again(); }))
        });
        steps.chain(groups).collect()
    }

    /// The id of a statement that changes a table.
    fn write_id(&self, step: &Step) -> Option<u64> {
        let write = step.nodes.clone().map(NodeId).find(|&node| {
            matches!(self.plan[node].op, Op::Write { .. }) && self.plan[node].once.is_some()
        })?;
        Some(self.resume.meanings.work(write))
    }

    /// The test of whether a `row` of constants has yet to be inserted, if its step is such an `INSERT`.
    pub(super) fn row_is_new(&self, step: &Step) -> Option<TokenStream> {
        let is_insert =
            matches!(step.roots[..], [root] if matches!(self.plan[root].op, Op::Values { .. }));
        let id = id(self.write_id(step).filter(|_| is_insert)?);
        Some(quote!(self.history.is_new_row(#id, row)))
    }

    /// Code that leaves a step which an earlier run has carried out.
    pub(super) fn skip_if_done(&self, number: usize) -> Option<TokenStream> {
        let step = &self.plan.steps[number];
        if self.circle_of(step).is_some() {
            let number = index(number);
            return Some(quote!(if self.started[#number].replace(true) { return; }));
        }
        let constants = step.roots.iter().filter_map(|&root| match &self.plan[root].op {
            Op::Values { batches, .. } => Some(batches),
            _ => None,
        });
        let write = self.write_id(step).filter(|_| self.row_is_new(step).is_none())?;
        let id = id(meaning::of((write, constants.collect::<Vec<_>>())));
        Some(quote!(if !self.history.is_new(#id) { return; }))
    }
}
