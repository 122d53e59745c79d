//! The description of a pipeline's inputs and outputs.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use rulec_runtime::pipeline::OutputKind;

use super::Generator;
use super::value::{index, option, variant};
use crate::connectors::{Connector, Item};
use crate::plan::{Op, SourceField};

impl Generator<'_> {
    pub(super) fn manifest(&self, name: &str, version: &str) -> TokenStream {
        let by_arrival = self.analysed.inputs_needing_arrival_time();
        let inputs = self.plan.inputs.iter().enumerate().map(|(number, input)| {
            let fields = if let Op::Source(source) = &self.plan[input.source].op { &source.fields[..] } else { &[] };
            let optional = (0..fields.len()).filter(|&field| !fields[field].expected).map(index);
            let fields = fields.iter().map(|SourceField { path, exact, .. }| quote!(Field { path: &[#(#path),*], exact: #exact }));
            let (name, kind, needs_arrival_time) = (&input.name, variant(self.analysed.input_kind(number)), by_arrival.contains(&number));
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
                    needs_arrival_time: #needs_arrival_time,
                    connector: #connector,
                    included: &[#(#included),*],
                }
            }
        });
        let outputs = self.plan.outputs.iter().map(|output| {
            let columns = output.columns.iter().map(|(name, style)| {
                let style = variant(style);
                quote!(pipeline::Column { name: #name, style: pipeline::ColumnStyle::#style })
            });
            let (name, kind, changing) = (&output.name, variant(output.kind), self.plan[output.node].changing && !output.drops_deletes && output.kind != OutputKind::Query);
            let sink = connector(output.sink.as_ref());
            quote!(pipeline::Output { name: #name, kind: pipeline::OutputKind::#kind, changing: #changing, columns: &[#(#columns),*], sink: #sink })
        });
        let (zone, date_order) = (
            option(self.plan.zone.as_ref()),
            option(self.plan.date_order.map(variant).map(|order| quote!(DateOrder::#order))),
        );
        quote! {
            static MANIFEST: Manifest = Manifest { name: #name, version: #version, zone: #zone, date_order: #date_order, inputs: &[#(#inputs),*], outputs: &[#(#outputs),*] };
        }
    }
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
