//! The entry points for events, and the reading of their fields.

use std::collections::{BTreeSet, HashMap};

use proc_macro2::TokenStream;
use quote::quote;
use rulec_runtime::decode::Conversion;
use rulec_runtime::pipeline::InputKind;

use super::Generator;
use super::scope::Scope;
use super::value::{index, rust_type};
use crate::optimise::Target;
use crate::plan::{ColumnId, Expr, NodeId, Op, Source, SourceField};
use crate::types::Type;

impl Generator<'_> {
    /// Adds the method that takes an input's events from the decoder.
    pub(super) fn declare_source(&mut self, node: NodeId, source: &Source) {
        let mut scope = Scope::new(self.plan);
        scope.push(self.enter(node).unwrap_or_default());
        let converted = self.converted_fields(node);
        for (number, field) in source.fields.iter().enumerate() {
            let place = converted.iter().position(|(own, _)| *own == number);
            scope.defer_code(field.column, self.read_field(source, number, place));
        }
        let numbers = converted.iter().enumerate().filter_map(|(place, &(number, _))| {
            let (column, place, number) =
                (source.fields[number].column, index(place), index(number));
            (self.plan[column].ty == Type::Json)
                .then(|| (column, quote!(event.converted_json(#place, #number, cx))))
        });
        scope.numbers = numbers.collect::<HashMap<_, _>>().into();
        let streams = (0..self.plan.inputs.len())
            .filter(|&input| self.analysed.input_kind(input) == InputKind::Stream)
            .count();
        if let Some(time) =
            source.merge_by.as_ref().filter(|_| streams > 1 && self.target == Target::Binary)
        {
            // The event is this input's next, so its clock can move already.
            let (time, clock) =
                (scope.value(time), self.analysed.own_clock(node).map(|clock| self.name(clock)));
            let observe =
                clock.map(|clock| quote!(self.#clock.observe(Some(at), cx); self.commit(cx, out);));
            scope.push(quote!(if let Some(at) = time::beyond(#time, until, cx) { #observe return Some(at); }));
        }
        self.pass_on(node, &mut scope);
        // Shards commit before they take an event, as those that leave it must too.
        scope.push(if self.shard_keys.contains_key(&source.input) {
            quote!(None)
        } else {
            quote!(self.commit(cx, out); None)
        });
        let about = format!(
            "Takes an event of `{}`, unless it is dated after `until`.",
            self.plan.inputs[source.input].name
        );
        self.method(
            &self.name(node),
            &about,
            &[quote!(event: Event<'_>), quote!(until: Micros)],
            quote!(-> Option<Micros>),
            scope.finish(),
        );
    }

    /// The numbers and times that are read of every event, and so are best converted by the decoder.
    pub(super) fn converted_fields(&self, node: NodeId) -> Vec<(usize, Conversion)> {
        let Op::Source(source) = &self.plan[node].op else { return Vec::new() };
        let needed: BTreeSet<_> = self.read_at_once(node).into_iter().collect();
        let mut compared = BTreeSet::new();
        for node in self.analysed.nodes() {
            if let Op::Filter(condition) = &self.plan[node].op {
                find_compared(condition, &mut compared);
            }
        }
        let conversion = |(number, field): (usize, &SourceField)| {
            let conversion = match self.plan[field.column].ty {
                Type::Float8 => Conversion::Float,
                Type::Json if compared.contains(&field.column) => Conversion::Float,
                Type::Int2 | Type::Int4 | Type::Int8 => Conversion::Integer,
                Type::Timestamptz => Conversion::Instant,
                _ => return None,
            };
            needed.contains(&field.column).then_some((number, conversion))
        };
        source.fields.iter().enumerate().filter_map(conversion).collect()
    }

    /// The function that shares an input's events out among threads, if that can be done.
    pub(super) fn share_out(&self, input: usize) -> Option<TokenStream> {
        let Op::Source(source) = &self.plan[self.plan.inputs[input].source].op else { return None };
        let value = self.read_field(source, *self.shard_keys.get(&input)?, None);
        Some(
            quote!(|batch, shards, cx| batch.share_out(shards, cx, |event, cx| row::key(#value, cx))),
        )
    }

    /// Code that gives the value of a field of `event`, which may have a `place` among those converted.
    pub(super) fn read_field(
        &self,
        source: &Source,
        number: usize,
        place: Option<usize>,
    ) -> TokenStream {
        let (field, input) = (&source.fields[number], index(source.input));
        let (number, name, ty) = (index(number), field.path.join("."), self.plan[field.column].ty);
        let (epoch, rust) = (quote!(&self.epochs[#input]), rust_type(ty));
        match (ty, place.map(index)) {
            (Type::Json, _) => quote!(event.json(#number, cx)),
            (Type::Timestamptz, Some(place)) => {
                quote!(event.converted_instant(#place, #number, #name, #epoch, cx))
            }
            (Type::Timestamptz, None) => quote!(event.instant(#number, #name, #epoch, cx)),
            (Type::Timestamp, _) => quote!(event.timestamp(#number, #name, #epoch, cx)),
            (_, Some(place)) => quote!(event.converted::<#rust>(#place, #number, #name, cx)),
            (_, None) => quote!(event.column::<#rust>(#number, #name, cx)),
        }
    }
}

/// Adds the columns without a type that an expression compares with numbers.
fn find_compared(expr: &Expr, columns: &mut BTreeSet<ColumnId>) {
    columns.extend(expr.compared_json());
    expr.operands().for_each(|operand| find_compared(operand, columns));
}
