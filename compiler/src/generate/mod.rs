//! From the plan to Rust.
//!
//! The result is one struct, `Rules`, with a field for each operator that has state. A row is pushed
//! through as many operators as possible within one function, in local variables. A new function
//! starts only where rows come out of an operator that stores them, or where several inputs meet.

mod analytic;
mod binary;
mod embedded;
mod expr;
mod flow;
mod fold;
mod inspect;
mod join;
mod manifest;
mod names;
mod output;
mod own_window;
mod pipeline;
mod resume;
mod scope;
mod source;
mod stream;
mod table;
mod value;
mod view;

use std::collections::{BTreeMap, HashMap};

pub use binary::binary;
pub use embedded::{Embedding, TypedInput, embedded};
use names::{Namer, doc};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::quote;
use scope::Scope;
use value::number;

use crate::analyse::{Analysed, Resume};
use crate::explain;
use crate::optimise::Target;
use crate::plan::{Clock, NodeId, Op, Plan};

/// The fields and methods that every pipeline has.
const RESERVED: [&str; 14] = [
    "parts",
    "stream_groups",
    "epochs",
    "started",
    "history",
    "firings",
    "ended",
    "new",
    "commit",
    "start",
    "read",
    "tick",
    "end",
    "finish",
];

struct Generator<'p> {
    analysed: &'p Analysed,
    plan: &'p Plan,
    target: Target,
    resume: Resume,
    /// If threads can share out the events, the field that is each stream's key.
    shard_keys: BTreeMap<usize, usize>,
    /// The name of each node's field, and of the method that takes its rows.
    names: HashMap<NodeId, Ident>,
    /// For an embedded pipeline, how each output's row is built.
    row_types: HashMap<usize, embedded::RowType>,
    fields: Vec<TokenStream>,
    initial_values: Vec<TokenStream>,
    methods: Vec<TokenStream>,
    /// What each node does at the end of an event or statement.
    flushes: HashMap<NodeId, TokenStream>,
}

impl<'p> Generator<'p> {
    fn new(analysed: &'p Analysed, target: Target) -> Self {
        let (plan, mut namer) = (&analysed.plan, Namer::avoiding(&RESERVED));
        let names = analysed
            .nodes()
            .filter_map(|node| {
                Some((
                    node,
                    namer.snake(&format!("{} {}", plan[node].owner, role(&plan[node].op)?)),
                ))
            })
            .collect();
        let (row_types, fields, initial_values, methods, flushes) = Default::default();
        let resume = Resume::new(analysed);
        Self {
            analysed,
            plan,
            target,
            resume,
            shard_keys: (target == Target::Binary)
                .then(|| analysed.shard_keys())
                .flatten()
                .unwrap_or_default(),
            names,
            row_types,
            fields,
            initial_values,
            methods,
            flushes,
        }
    }

    fn name(&self, node: NodeId) -> Ident {
        self.names[&node].clone()
    }

    /// Gives a node its field.
    fn field(&mut self, node: NodeId, ty: TokenStream, initial: TokenStream) {
        let (name, doc) = (self.name(node), doc(&explain::operator(self.analysed, node)));
        self.fields.push(quote!(#doc #name: #ty));
        self.initial_values.push(quote!(#name: #initial));
    }

    /// Gives a node a field that its pushes and flushes borrow in turn.
    fn state(&mut self, node: NodeId, ty: TokenStream, initial: TokenStream) {
        self.field(node, quote!(RefCell<#ty>), quote!(RefCell::new(#initial)));
    }

    fn out_type(&self) -> TokenStream {
        match self.target {
            Target::Binary => quote!(shell::Outputs),
            Target::Embedded => quote!(impl FnMut(Output<'_>)),
        }
    }

    /// Adds a method that takes `parameters` and then `cx` and `out`.
    fn method(
        &mut self,
        name: &Ident,
        about: &str,
        parameters: &[TokenStream],
        returns: TokenStream,
        body: TokenStream,
    ) {
        let (doc, out) = (doc(about), self.out_type());
        let parameters = parameters
            .iter()
            .cloned()
            .chain([quote!(cx: &Context), quote!(out: &mut #out)])
            .map(|parameter| unless_unused(parameter, &body));
        self.methods.push(quote!(#doc fn #name(&self, #(#parameters),*) #returns { #body }));
    }

    /// Adds the method that takes the rows which come out of a node, and passes them to its readers.
    fn results_method(&mut self, node: NodeId, parameters: &[TokenStream], mut scope: Scope<'p>) {
        self.pass_on(node, &mut scope);
        self.method(
            &self.name(node),
            &format!("Takes the rows of: {}", explain::operator(self.analysed, node)),
            parameters,
            quote!(),
            scope.finish(),
        );
    }

    /// Code that gives a clock's `Progress`.
    fn progress(&self, clock: &Clock) -> TokenStream {
        match clock {
            Clock::Of(node) => {
                let name = self.name(*node);
                match self.plan[*node].op {
                    Op::Relay(_) => quote!(self.#name.get()),
                    Op::Table(_) => quote!(self.#name.1.progress()),
                    _ => quote!(self.#name.progress()),
                }
            }
            Clock::Merge(both) => {
                let [first, second] = both.each_ref().map(|clock| self.progress(clock));
                quote!(#first.merge(#second))
            }
            Clock::Behind(clock, lag) => {
                let (progress, lag) = (self.progress(clock), number(*lag));
                quote!(#progress.behind(#lag))
            }
            Clock::Aligned(clock, step, offset) => {
                let (progress, step, offset) =
                    (self.progress(clock), number(*step), number(*offset));
                quote!(#progress.aligned(#step, #offset))
            }
        }
    }

    /// Code that makes `cx` tell the time of a node's streams.
    fn enter(&self, node: NodeId) -> Option<TokenStream> {
        let group = self
            .analysed
            .stream_group(node)
            .filter(|_| self.target == Target::Binary)
            .map(value::index)?;
        Some(quote!(cx.enter(#group);))
    }

    /// The retention that applies to a node.
    fn retention(&self, node: NodeId) -> Option<proc_macro2::Literal> {
        self.plan[node].aging.as_ref().and(self.plan.retention).map(number)
    }

    /// The call that gives a node's operator its retention, if it has one.
    fn retain_for(&self, node: NodeId) -> Option<TokenStream> {
        self.retention(node).map(|retention| quote!(.retain_for(#retention)))
    }

    /// The calls that set up an operator which keeps time for each key.
    fn timer_settings(&self, node: NodeId) -> TokenStream {
        let delay = self.analysed.uneven_delay(node).map(number);
        let (delay, retention) =
            (delay.map(|delay| quote!(.wait_longer(#delay))), self.retain_for(node));
        quote!(#delay #retention)
    }

    /// Code for the time by which a node's state ages.
    fn age(&self, node: NodeId) -> TokenStream {
        self.plan[node]
            .aging
            .as_ref()
            .map(|clock| self.progress(clock))
            .map_or(quote!(0), |progress| quote!(#progress.age_clock(cx)))
    }
}

/// What a node is called after its owner, if it needs a name.
fn role(op: &Op) -> Option<&'static str> {
    Some(match op {
        Op::Source(_) => "event",
        Op::Values { .. } => "values",
        Op::Table(_) => "table",
        Op::Store => "rows",
        Op::Scan => "scan",
        Op::Stamp(_) => "clock",
        Op::Relay(_) => "progress",
        Op::Union { .. } => "union",
        Op::Analytic(_) => "history",
        Op::Reorder(_) => "in order",
        Op::Window(_) => "window",
        Op::Alert(_) => "alert",
        Op::Group(_) => "groups",
        Op::Top(_) => "top",
        Op::Over(_) => "over",
        Op::Join(_) => "join",
        Op::Hold(..) => "held",
        Op::Settle { .. } => "settled",
        Op::Output { .. } => "changes",
        Op::Filter(_)
        | Op::Compute(_)
        | Op::Rename(_)
        | Op::Hops { .. }
        | Op::Unnest { .. }
        | Op::Write { .. } => return None,
    })
}

/// Whether code uses a variable. A field, module or struct member of the same name is not it.
fn uses(code: &TokenStream, variable: &Ident) -> bool {
    let tokens: Vec<_> = code.clone().into_iter().collect();
    let is = |index: Option<usize>, symbol: char| matches!(index.and_then(|index| tokens.get(index)), Some(TokenTree::Punct(punct)) if punct.as_char() == symbol);
    tokens.iter().enumerate().any(|(index, token)| match token {
        TokenTree::Group(group) => uses(&group.stream(), variable),
        TokenTree::Ident(ident) => {
            ident == variable && !is(index.checked_sub(1), '.') && !is(Some(index + 1), ':')
        }
        _ => false,
    })
}

/// A parameter, with `_` for its name if the body has no use for it.
fn unless_unused(parameter: TokenStream, body: &TokenStream) -> TokenStream {
    let mut tokens = parameter.clone().into_iter();
    match tokens.next() {
        Some(TokenTree::Ident(name)) if !uses(body, &name) => quote!(_ #(#tokens)*),
        _ => parameter,
    }
}
