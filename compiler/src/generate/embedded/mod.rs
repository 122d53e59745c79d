//! What `rule!` expands to: the same pipeline, behind a struct `Rule` with typed events and results.

mod function;
mod input;
mod read;
mod record;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use record::Record;

use super::Generator;
use super::names::{Namer, doc};
use crate::analyse::Analysed;
use crate::optimise::Target;
use crate::plan::{ColumnId, JoinMethod, Op};
use crate::types::Type;
use rulec_runtime::pipeline::OutputKind;

/// What `rule!` expands to, as source text.
#[derive(Debug)]
pub struct Embedding {
    /// Everything but the methods that take typed events.
    pub items: String,
    /// Those methods, for each input that declares columns.
    pub inputs: Vec<TypedInput>,
}

/// The two ways in which an input can take typed events. The macro adds one of them.
#[derive(Debug)]
pub struct TypedInput {
    /// The input's name in the rule file.
    pub name: String,
    /// A struct of its columns, and a method that takes one.
    pub with_own_struct: String,
    /// A method that reads the fields of a [`TypedInput::PLACEHOLDER`].
    pub with_users_struct: String,
}

impl TypedInput {
    /// The identifier that stands for the user's type.
    pub const PLACEHOLDER: &str = "__UsersStruct";
}

/// The struct for an output's rows.
pub struct RowType {
    record: Record,
    is_changing: bool,
    /// Its variant of `Output`, if there are several outputs.
    variant: Option<Ident>,
}

impl RowType {
    /// Code that makes the `Output` for a row.
    pub fn construct(&self, change: &TokenStream, values: &[TokenStream]) -> TokenStream {
        let row = self.record.construct(values, self.is_changing.then(|| quote!(change: #change)));
        self.variant.as_ref().map_or(row.clone(), |variant| quote!(super::Output::#variant(#row)))
    }
}

/// The items that the user sees, while they are gathered.
struct Api {
    /// The path of the runtime crate.
    runtime: TokenStream,
    types: Namer,
    methods: Namer,
    /// `Output`, with any lifetime left out.
    output: TokenStream,
    /// What a method that does work returns.
    result: TokenStream,
    items: TokenStream,
}

impl Api {
    fn add_method(&mut self, method: TokenStream) {
        self.items.extend(
            quote!(#[allow(dead_code, clippy::all, clippy::pedantic)] impl Rule { #method }),
        );
    }

    fn public_type(&self, ty: Type) -> TokenStream {
        record::public_type(ty, &self.runtime)
    }
}

/// The expansion of `rule!`. `runtime` is the path of the runtime crate.
pub fn embedded(analysed: &Analysed, name: &str, runtime: &TokenStream) -> Embedding {
    let mut generator = Generator::new(analysed, Target::Embedded);
    let mut api = Api {
        runtime: runtime.clone(),
        types: Namer::avoiding(&["Rule", "Output", "OutputOf"]),
        methods: Namer::default(),
        output: TokenStream::new(),
        result: quote!(::core::result::Result<(), #runtime::embed::Rejects>),
        items: TokenStream::new(),
    };
    generator.output_types(&mut api);
    let inputs = (0..analysed.plan.inputs.len())
        .filter_map(|number| generator.input_methods(number, &mut api))
        .collect();
    analysed.nodes().for_each(|node| generator.read_method(node, &mut api));
    for function in &analysed.plan.functions {
        api.add_method(function::wrapper(function, &api));
    }
    generator.notices_method();
    let (manifest, rules) = (generator.manifest(name, ""), generator.rules());
    let has_clocks = analysed.nodes().any(|node| matches!(analysed.plan[node].op, Op::Stamp(_)));
    let has_more_work =
        has_clocks || !generator.flushes.is_empty() || !analysed.plan.steps.is_empty();
    let (rule, items) = (rule(&api), &api.items);
    let items = quote! {
        #rule
        #items

        #[allow(dead_code, clippy::all, clippy::pedantic)]
        mod generated {
            use #runtime::prelude::*;

            type Output<'a> = super::OutputOf<'a>;

            /// Whether there are statements or clocks to start before the first event, or flushes after each.
            pub(super) const HAS_MORE_WORK: bool = #has_more_work;
            pub(super) #manifest
            #rules
        }
    };
    Embedding { items: items.to_string(), inputs }
}

/// The struct `Rule`, with the methods that every one has.
fn rule(Api { runtime, output, result, .. }: &Api) -> TokenStream {
    quote! {
        /// The compiled rules, with their state.
        pub struct Rule(#runtime::embed::Host<generated::Rules>);

        impl ::core::default::Default for Rule {
            fn default() -> Self {
                Self::new()
            }
        }

        #[allow(dead_code)]
        impl Rule {
            /// Rules that have seen no event.
            pub fn new() -> Self {
                Self(#runtime::embed::Host::new(generated::Rules::new(), &generated::MANIFEST, generated::HAS_MORE_WORK))
            }

            /// Rules that go on from a `save`, which an earlier version of them may have made.
            pub fn restore(saved: &[u8]) -> ::core::result::Result<Self, #runtime::embed::RestoreError> {
                let mut rule = Self::new();
                rule.0.restore::<fn(#output)>(saved).map(|()| rule)
            }

            /// The saved state that `restore` left out because these rules cannot use it, in words.
            pub fn not_restored(&self) -> &[::std::string::String] {
                self.0.not_restored()
            }

            /// All the state, for `restore`.
            pub fn save(&mut self) -> ::std::vec::Vec<u8> {
                self.0.save::<fn(#output)>()
            }

            /// Runs the file's statements, unless an earlier call has.
            pub fn start(&mut self, mut emit: impl FnMut(#output)) -> #result {
                self.0.run(&mut emit, |_, _, _| {})
            }

            /// Says what time it is, and emits the windows and alerts that have come due with no event.
            pub fn tick(&mut self, now: ::std::time::SystemTime, mut emit: impl FnMut(#output)) -> #result {
                self.0.tick(now, &mut emit)
            }

            /// Says what time it is after an outage. The time since the last `tick` is no device's silence.
            pub fn skip_to(&mut self, now: ::std::time::SystemTime) {
                self.0.skip_to(now);
            }

            /// Takes what there is to tell since the last call, such as keys that a lookup missed.
            pub fn take_notices(&mut self) -> ::std::vec::Vec<::std::string::String> {
                let (notices, totals) = self.0.pipeline().take_notices();
                self.0.news(notices, totals)
            }

            /// Ends the input, and emits what was waiting for more. Later events are rejected.
            pub fn finish(&mut self, mut emit: impl FnMut(#output)) -> #result {
                self.0.finish(&mut emit)
            }
        }
    }
}

impl Generator<'_> {
    fn record(&self, name: Ident, columns: &[ColumnId]) -> Record {
        let columns = columns.iter().map(|&column| &self.plan[column]);
        Record::new(name, columns.map(|column| (column.name.clone(), column.ty)), &[])
    }

    fn output_record(&self, name: Ident, output: usize, taken: &[&str]) -> Record {
        let output = &self.plan.outputs[output];
        let values = match &self.plan[output.node].op {
            Op::Output { values, .. } => &values[..],
            _ => &[],
        };
        let columns = output.columns.iter().zip(values);
        Record::new(name, columns.map(|((name, _), value)| (name.clone(), value.ty)), taken)
    }

    /// Defines `Output`.
    fn output_types(&mut self, api: &mut Api) {
        let outputs = self.plan.outputs.iter().enumerate();
        let outputs: Vec<_> =
            outputs.filter(|(_, output)| output.kind != OutputKind::View).collect();
        let (mut variants, mut variant_names, mut borrows) = (Vec::new(), Namer::default(), false);
        for &(number, output) in &outputs {
            let (name, runtime) = (&output.name, &api.runtime);
            let variant = (outputs.len() > 1).then(|| variant_names.camel(name));
            let record = match variant {
                Some(_) => api.types.camel(&format!("{name} row")),
                None => format_ident!("Output"),
            };
            let is_changing = self.plan[output.node].changing && output.kind != OutputKind::Query;
            let record =
                self.output_record(record, number, if is_changing { &["change"] } else { &[] });
            let change = is_changing.then(|| quote!(#[doc = " What this row does to the result."] pub change: #runtime::pipeline::Change));
            let about = format!("A row of `{name}`.");
            api.items.extend(record.definition(&about, runtime, change));
            let (about, ty) = (doc(&about), record.ty(&quote!('a)));
            variants.extend(variant.as_ref().map(|variant| quote!(#about #variant(#ty))));
            borrows |= record.borrows();
            self.row_types.insert(number, RowType { record, is_changing, variant });
        }
        let named = if borrows { quote!(Output<'a>) } else { quote!(Output) };
        api.output = if borrows { quote!(Output<'_>) } else { quote!(Output) };
        if outputs.len() != 1 {
            api.items.extend(quote!(#[doc = " A row of any rule."] #[derive(Clone, Copy, Debug, PartialEq)] pub enum #named { #(#variants),* }));
        }
        api.items.extend(quote!(type OutputOf<'a> = #named;));
    }

    /// Gives the pipeline a place for notices, and a method that takes them with each lookup's total.
    fn notices_method(&mut self) {
        let totals = self.analysed.nodes().filter_map(|node| {
            let Op::Join(join) = &self.plan[node].op else { return None };
            let JoinMethod::Lookup { table: Some(table), .. } = &join.method else { return None };
            let name = self.name(node);
            Some(quote!(self.#name.borrow().summary(#table)))
        });
        let method = quote! {
            pub(super) fn take_notices(&self) -> (Vec<String>, Vec<Option<String>>) {
                (self.notices.take(), vec![#(#totals),*])
            }
        };
        self.methods.push(method);
        self.fields.push(quote!(notices: RefCell<Vec<String>>));
        self.initial_values.push(quote!(notices: RefCell::default()));
    }
}
