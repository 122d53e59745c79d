//! The variables of a generated function.
//!
//! A column is computed, or converted from its event, only where it is first needed. So a row that
//! a filter drops costs only the fields that the filter reads.

use std::collections::HashMap;
use std::rc::Rc;

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::names::Namer;
use super::value::{rust_type, tuple};
use crate::plan::{ColumnId, Expr, Plan, SortKey};

/// The variables that the generator itself uses.
const RESERVED: [&str; 29] = [
    "cx",
    "out",
    "event",
    "until",
    "row",
    "sign",
    "left",
    "right",
    "window",
    "transition",
    "change",
    "fold",
    "number",
    "state",
    "key",
    "now",
    "at",
    "probe",
    "value",
    "part",
    "a",
    "b",
    "c",
    "d",
    "e",
    "f",
    "g",
    "h",
    "time",
];

#[derive(Clone)]
enum Binding {
    Variable(Ident),
    Deferred(Expr),
    /// Code that needs no other column.
    Code(TokenStream),
    /// One of the columns of a stored row, which some code unpacks.
    Packed(Rc<(Vec<ColumnId>, TokenStream)>),
}

/// A block of a generated function, with the statements written in it so far.
#[derive(Clone)]
pub struct Scope<'p> {
    pub plan: &'p Plan,
    bindings: HashMap<ColumnId, Binding>,
    /// For some fields without a type, code for their values that is quicker to compare with a number.
    pub numbers: Rc<HashMap<ColumnId, TokenStream>>,
    namer: Namer,
    /// Whether the row is added or taken back.
    pub sign: TokenStream,
    statements: TokenStream,
}

impl<'p> Scope<'p> {
    pub fn new(plan: &'p Plan) -> Self {
        Self {
            plan,
            bindings: HashMap::new(),
            numbers: Rc::default(),
            namer: Namer::avoiding(&RESERVED),
            sign: quote!(Sign::Insert),
            statements: TokenStream::new(),
        }
    }

    /// The scope of a function whose parameter `sign` matters if rows are `changing`.
    pub fn signed(plan: &'p Plan, changing: bool) -> Self {
        Self { sign: if changing { quote!(sign) } else { quote!(Sign::Insert) }, ..Self::new(plan) }
    }

    /// A block within this one.
    pub fn nested(&self) -> Self {
        Self {
            statements: TokenStream::new(),
            bindings: self.bindings.clone(),
            numbers: self.numbers.clone(),
            namer: self.namer.clone(),
            sign: self.sign.clone(),
            plan: self.plan,
        }
    }

    pub fn push(&mut self, statement: TokenStream) {
        self.statements.extend(statement);
    }

    pub fn finish(self) -> TokenStream {
        self.statements
    }

    pub fn defer(&mut self, column: ColumnId, value: Expr) {
        self.bindings.insert(column, Binding::Deferred(value));
    }

    pub fn defer_code(&mut self, column: ColumnId, code: TokenStream) {
        self.bindings.insert(column, Binding::Code(code));
    }

    /// Names a variable that the caller will define to hold a column.
    pub fn declare(&mut self, column: ColumnId) -> Ident {
        let variable = self.namer.snake(&self.plan[column].name);
        self.bindings.insert(column, Binding::Variable(variable.clone()));
        variable
    }

    /// Names a variable that holds no column.
    pub fn temporary(&mut self, name: &str) -> Ident {
        self.namer.snake(name)
    }

    /// The variable that holds a column. It is computed here if it has not been.
    pub fn column(&mut self, column: ColumnId) -> Ident {
        let value = match self.bindings.get(&column).cloned() {
            Some(Binding::Variable(variable)) => return variable,
            Some(Binding::Deferred(value)) => match value.as_column() {
                Some(copied) => return self.column(copied),
                None => self.value(&value),
            },
            Some(Binding::Code(code)) => code,
            Some(Binding::Packed(row)) => {
                // Other branches may be the ones to use the rest.
                self.push(quote!(#[allow(unused_variables)]));
                self.bind(&row.0, &row.0, row.1.clone());
                return self.column(column);
            }
            None => unreachable!(
                "the plan reads `{}` where it is not available",
                self.plan[column].name
            ),
        };
        let variable = self.declare(column);
        self.push(quote!(let #variable = #value;));
        variable
    }

    /// A variable that holds an expression's value, for code that uses it more than once.
    pub fn variable(&mut self, value: &Expr) -> Ident {
        value.as_column().map(|column| self.column(column)).unwrap_or_else(|| {
            let (code, variable) = (self.value(value), self.temporary("computed"));
            self.push(quote!(let #variable = #code;));
            variable
        })
    }

    /// Columns as one value that can be packed.
    pub fn columns(&mut self, columns: &[ColumnId]) -> TokenStream {
        tuple(columns.iter().map(|&column| self.column(column)).collect::<Vec<_>>())
    }

    pub fn values(&mut self, values: &[Expr]) -> TokenStream {
        tuple(values.iter().map(|value| self.value(value)).collect::<Vec<_>>())
    }

    /// Columns as a stored row.
    pub fn packed(&mut self, columns: &[ColumnId]) -> TokenStream {
        let columns = self.columns(columns);
        quote!(row::pack(&#columns, cx))
    }

    /// The bytes that identify some values.
    pub fn key(&mut self, values: &[Expr]) -> TokenStream {
        if values.is_empty() {
            return quote!(b"");
        }
        let values = self.values(values);
        quote!(row::key(#values, cx))
    }

    /// The bytes that put rows in an order.
    pub fn sort_key(&mut self, keys: &[SortKey]) -> TokenStream {
        if keys.is_empty() {
            return quote!(b"".as_slice());
        }
        let parts = keys.iter().map(|SortKey { value, descending, nulls_first }| {
            let value = self.value(value);
            if *descending || *nulls_first {
                quote!(Sorted { value: #value, descending: #descending, nulls_first: #nulls_first })
            } else {
                value
            }
        });
        let parts = tuple(parts.collect::<Vec<_>>());
        quote!(row::sort_key(#parts, cx))
    }

    /// A pattern and its type, for a value that holds `columns`. Those not `wanted` get no variable.
    pub fn pattern(&mut self, columns: &[ColumnId], wanted: &[ColumnId]) -> TokenStream {
        let variables: Vec<_> = columns
            .iter()
            .map(|&column| {
                if wanted.contains(&column) {
                    let variable = self.declare(column);
                    quote!(#variable)
                } else {
                    quote!(_)
                }
            })
            .collect();
        let types = columns
            .iter()
            .map(|&column| rust_type(self.plan[column].ty))
            .map(|ty| quote!(Option<#ty>));
        let (variables, types) = (tuple(variables), tuple(types));
        quote!(#variables: #types)
    }

    /// Gives variables to the `wanted` ones among the `columns` that `source` holds.
    pub fn bind(&mut self, columns: &[ColumnId], wanted: &[ColumnId], source: TokenStream) {
        if columns.iter().any(|column| wanted.contains(column)) {
            let pattern = self.pattern(columns, wanted);
            self.push(quote!(let #pattern = #source;));
        }
    }

    /// Says that `source` holds `columns`. It is unpacked here if one of those is needed `at_once`, or else where one is.
    pub fn defer_row(&mut self, columns: &[ColumnId], at_once: &[ColumnId], source: TokenStream) {
        if columns.iter().any(|column| at_once.contains(column)) {
            return self.bind(columns, columns, source);
        }
        let row = Rc::new((columns.to_vec(), source));
        self.bindings.extend(columns.iter().map(|&column| (column, Binding::Packed(row.clone()))));
    }

    /// The columns that computing these needs, directly or through others that are not yet computed.
    pub fn with_dependencies(&self, columns: Vec<ColumnId>) -> Vec<ColumnId> {
        let (mut all, mut pending) = (Vec::new(), columns);
        while let Some(column) = pending.pop() {
            if !all.contains(&column) && self.bindings.contains_key(&column) {
                all.push(column);
                if let Some(Binding::Deferred(value)) = self.bindings.get(&column) {
                    pending.extend(value.columns());
                }
            }
        }
        all
    }
}
