//! The description of a pipeline's inputs and outputs.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use rulec_runtime::pipeline::{ColumnStyle, InputKind, OutputKind};

use super::Generator;
use super::value::{index, option, variant};
use crate::connectors::{Connector, Item};
use crate::explain::{explain, partition};
use crate::plan::{ColumnId, NodeId, Op, SourceField, Table};
use crate::types::Type;

impl Generator<'_> {
    pub(super) fn manifest(&self, name: &str, version: &str) -> TokenStream {
        let by_arrival = self.analysed.inputs_needing_arrival_time();
        let keys = self.analysed.partition_keys();
        let obstacle = option(
            keys.as_ref()
                .err()
                .map(|obstacle| partition::obstacle(self.analysed, *obstacle).join("; ")),
        );
        let inputs = self.plan.inputs.iter().enumerate().map(|(number, input)| {
            let key = keys.iter().filter_map(|keys| keys.get(&number)).flatten().copied().map(index);
            let fields = if let Op::Source(source) = &self.plan[input.source].op { &source.fields[..] } else { &[] };
            let optional = (0..fields.len()).filter(|&field| !fields[field].expected).map(index);
            let texts = (0..fields.len()).filter(|&field| self.plan[fields[field].column].ty == Type::Text).map(index);
            let fields = fields.iter().map(|SourceField { path, exact, .. }| quote!(Field { path: &[#(#path),*], exact: #exact }));
            let (name, kind, needs_arrival_time) = (&input.name, variant(self.analysed.input_kind(number)), by_arrival.contains(&number));
            let converted = self.converted_fields(input.source).into_iter().map(|(field, conversion)| {
                let (field, conversion) = (index(field), variant(conversion));
                quote!((#field, Conversion::#conversion))
            });
            let share_out = option(self.share_out(number));
            let connector = connector(input.connector.as_ref());
            let included = input.included.iter().map(|(field, item)| {
                let item = metadata(item);
                quote!((#field, pipeline::Metadata::#item))
            });
            quote! {
                pipeline::Input {
                    name: #name,
                    kind: pipeline::InputKind::#kind,
                    fields: &[#(#fields),*],
                    optional_fields: &[#(#optional),*],
                    text_fields: &[#(#texts),*],
converted_fields: &[#(#converted),*],
key_fields: &[#(#key),*],
share_out: #share_out,
                    needs_arrival_time: #needs_arrival_time,
                    connector: #connector,
                    included: &[#(#included),*],
                }
            }
        });
        let outputs = self.plan.outputs.iter().map(|output| {
            let columns = output.columns.iter().map(|(name, style)| column(name, *style));
            let (name, kind, changing) = (&output.name, variant(output.kind), self.plan[output.node].changing && !output.drops_deletes && output.kind != OutputKind::Query);
            let sink = connector(output.sink.as_ref());
            quote!(pipeline::Output { name: #name, kind: pipeline::OutputKind::#kind, changing: #changing, columns: &[#(#columns),*], sink: #sink })
        });
        let (zone, date_order) = (
            self.plan.zone.as_ref().map_or(quote!(|| None), |name| quote!(|| zone_named(#name))),
            option(self.plan.date_order.map(variant).map(|order| quote!(DateOrder::#order))),
        );
        let tables = self.tables().map(|(input, _, table)| self.describe_table(input, table));
        let views = (0..self.plan.outputs.len()).filter_map(|output| self.describe_view(output));
        let plan = explain(self.analysed);
        let plan = plan.lines();
        quote! {
            static MANIFEST: Manifest = Manifest { name: #name, version: #version, zone: #zone, date_order: #date_order, inputs: &[#(#inputs),*], outputs: &[#(#outputs),*], tables: &[#(#tables),*], views: &[#(#views),*], obstacle: #obstacle, plan: &[#(#plan),*] };
        }
    }

    /// Each table with the number of its input, and its node.
    pub(super) fn tables(&self) -> impl Iterator<Item = (usize, NodeId, &Table)> {
        let inputs = self.plan.inputs.iter().enumerate();
        inputs.filter(|(_, input)| input.kind != InputKind::Stream).filter_map(|(number, input)| {
            (input.source.0..self.plan.nodes.len()).map(NodeId).find_map(|node| {
                match &self.plan[node].op {
                    Op::Table(table) => Some((number, node, table)),
                    _ => None,
                }
            })
        })
    }

    fn describe_table(&self, input: usize, table: &Table) -> TokenStream {
        let is_open = matches!(&self.plan[self.plan.inputs[input].source].op,
            Op::Source(source) if source.fields.iter().any(|field| field.path.is_empty()));
        let shown = shown_columns(table);
        // A table with no schema keeps the whole event after any other column.
        let columns = shown.iter().map(|own| match shown.last() {
            Some(last) if is_open && own == last => column("*", ColumnStyle::Spread),
            _ => column(&self.plan[*own].name, ColumnStyle::Plain),
        });
        let key = table.key.iter().filter_map(|part| shown.iter().position(|own| own == part));
        let (input, key) = (index(input), key.map(index));
        quote!(pipeline::Table { input: #input, columns: &[#(#columns),*], key: &[#(#key),*] })
    }

    fn describe_view(&self, output: usize) -> Option<TokenStream> {
        let node = &self.plan[self.plan.outputs[output].node];
        let Op::Output { values, key, .. } = &node.op else { return None };
        let place = |part: &ColumnId| values.iter().position(|own| own.as_column() == Some(*part));
        let key = key.as_ref().and_then(|key| key.iter().map(place).collect::<Option<Vec<_>>>());
        let rows = match key.map(|key| key.into_iter().map(index)) {
            Some(key) => quote!(Keyed(&[#(#key),*])),
            None if node.from_stream && !node.changing => quote!(Endless),
            None => quote!(Unkeyed),
        };
        let is_materialized = matches!(self.plan[node.inputs[0]].op, Op::Store);
        let reads_stream = !self.analysed.streams(self.plan.outputs[output].node).is_empty();
        let output = index(output);
        is_materialized
            .then(|| quote!(pipeline::View { output: #output, rows: pipeline::ViewRows::#rows, reads_stream: #reads_stream }))
    }
}

/// A table's columns, but for the serial number of one with no primary key.
pub(super) fn shown_columns(table: &Table) -> &[ColumnId] {
    &table.columns[..table.columns.len() - usize::from(table.has_serial)]
}

fn column(name: &str, style: ColumnStyle) -> TokenStream {
    let style = variant(style);
    quote!(pipeline::Column { name: #name, style: pipeline::ColumnStyle::#style })
}

fn connector(connector: Option<&Connector>) -> TokenStream {
    option(connector.map(|Connector { kind, options, .. }| {
        let options = options.iter().map(|(name, value)| quote!((#name, #value)));
        quote!(pipeline::Connector { kind: #kind, options: &[#(#options),*] })
    }))
}

fn metadata(item: &Item) -> TokenStream {
    match item {
        Item::Header(name) => quote!(Header(#name)),
        Item::TopicSegment(number) => {
            let number = index(*number);
            quote!(TopicSegment(#number))
        }
        plain => variant(plain).into_token_stream(),
    }
}
