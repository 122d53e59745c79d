//! Expressions as Rust. Each gives an `Option`, and `None` is null.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::scope::Scope;
use super::value::{index, literal, number, rust_type};
use crate::functions::{Overload, Parameter};
use crate::parse::ast::Comparison;
use crate::plan::{DeclaredFunction, Expr, ExprKind, Literal, Origin};

/// The most operands in one chain of calls or operators. Longer ones are grouped, to keep them shallow.
const LONGEST_CHAIN: usize = 32;

/// Joins any number of parts with `join`, which gets at most [`LONGEST_CHAIN`] at a time.
fn chain(parts: Vec<TokenStream>, join: &impl Fn(&[TokenStream]) -> TokenStream) -> TokenStream {
    if parts.len() <= LONGEST_CHAIN {
        join(&parts)
    } else {
        chain(parts.chunks(LONGEST_CHAIN).map(join).collect(), join)
    }
}

impl Scope<'_> {
    /// Code for an expression, to which a method call can be added.
    fn receiver(&mut self, expr: &Expr) -> TokenStream {
        let value = self.value(expr);
        let is_block = matches!(value.clone().into_iter().next(), Some(proc_macro2::TokenTree::Ident(word)) if word == "match" || word == "if");
        if is_block { quote!((#value)) } else { value }
    }

    fn each_value(&mut self, exprs: &[Expr]) -> Vec<TokenStream> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    /// Code for an expression. The columns that it reads are computed first.
    pub fn value(&mut self, expr: &Expr) -> TokenStream {
        match &expr.kind {
            ExprKind::Null => {
                let ty = rust_type(expr.ty);
                quote!(None::<#ty>)
            }
            ExprKind::Literal(value) => {
                let value = literal(value, expr.ty);
                quote!(Some(#value))
            }
            ExprKind::Column(column) => {
                let variable = self.column(*column);
                quote!(#variable)
            }
            ExprKind::Call { overload, arguments, origin, .. } => {
                let number =
                    expr.compared_json().and_then(|column| self.numbers.get(&column).cloned());
                self.call(overload, arguments, origin.as_ref(), number)
            }
            ExprKind::Member { .. } => unreachable!("the optimiser lowers members"),
            ExprKind::Instant { value, input, origin: Origin(name) } => {
                let (value, input) = (self.value(value), index(*input));
                quote!(self.epochs[#input].instant(#value, #name, cx))
            }
            ExprKind::Compare(comparison, sides, _) => {
                let function = match comparison {
                    Comparison::Equal => quote!(equal),
                    Comparison::NotEqual => quote!(not_equal),
                    Comparison::Less => quote!(less),
                    Comparison::LessOrEqual => quote!(less_or_equal),
                    Comparison::Greater => quote!(greater),
                    Comparison::GreaterOrEqual => quote!(greater_or_equal),
                };
                let sides = self.each_value(&sides[..]);
                quote!(logic::#function(#(#sides),*))
            }
            ExprKind::IsDistinct(sides) => {
                let sides = self.each_value(&sides[..]);
                quote!(logic::is_distinct(#(#sides),*))
            }
            ExprKind::Among(value, members) => {
                let members = members.iter().map(|member| literal(member, value.ty));
                let value = self.value(value);
                quote!(logic::is_among(#value, const { &[#(#members),*] }))
            }
            ExprKind::Not(operand) if !matches!(operand.kind, ExprKind::IsNull(_)) => {
                let operand = self.value(operand);
                quote!(logic::not(#operand))
            }
            ExprKind::IsNull(_) | ExprKind::Not(_) => {
                let truth = self.truth(expr);
                quote!(Some(#truth))
            }
            ExprKind::And(operands) => chain(
                self.each_value(operands),
                &|operands| quote!(logic::Chain::all()#(.then(|| #operands))*.result()),
            ),
            ExprKind::Or(operands) => chain(
                self.each_value(operands),
                &|operands| quote!(logic::Chain::any()#(.then(|| #operands))*.result()),
            ),
            ExprKind::Case(parts) => self.case(parts),
            ExprKind::Coalesce(values) => {
                chain(values.iter().map(|value| self.receiver(value)).collect(), &|values| {
                    let (first, rest) = (&values[0], &values[1..]);
                    quote!(#first #(.or_else(|| #rest))*)
                })
            }
            ExprKind::Extreme { values, greatest } => {
                let (values, side) = (
                    self.each_value(values),
                    if *greatest { quote!(Greater) } else { quote!(Less) },
                );
                quote!(logic::extreme(&[#(#values),*], Ordering::#side))
            }
            ExprKind::Shift(time, by) => {
                let (time, by) = (self.receiver(time), number(*by));
                quote!(#time.map(|time: Micros| time.saturating_add(#by)))
            }
            ExprKind::WindowStart { time, size, offset } => {
                let (time, size, offset) = (self.receiver(time), number(*size), number(*offset));
                quote!(#time.map(|time| time::window_start(time, #size, #offset)))
            }
        }
    }

    /// Code that is `true` if a condition holds, and `false` if it is false or null.
    pub fn truth(&mut self, condition: &Expr) -> TokenStream {
        let mut operands = |operands: &[Expr]| {
            let enclosed = |operand: &Expr| {
                let truth = self.truth(operand);
                if matches!(
                    operand.kind,
                    ExprKind::And(_) | ExprKind::Or(_) | ExprKind::Coalesce(_)
                ) {
                    quote!((#truth))
                } else {
                    truth
                }
            };
            operands.iter().map(enclosed).collect::<Vec<_>>()
        };
        match &condition.kind {
            ExprKind::Literal(Literal::Bool(value)) => quote!(#value),
            ExprKind::And(all) if all.len() <= LONGEST_CHAIN => {
                let all = operands(all);
                quote!(#(#all)&&*)
            }
            ExprKind::Or(any) if any.len() <= LONGEST_CHAIN => {
                let any = operands(any);
                quote!(#(#any)||*)
            }
            ExprKind::Coalesce(values) if values[1..] == [Expr::bool(false)] => {
                self.truth(&values[0])
            }
            ExprKind::IsNull(value) => {
                let value = self.receiver(value);
                quote!(#value.is_none())
            }
            ExprKind::Not(operand) if matches!(operand.kind, ExprKind::IsNull(_)) => {
                let values: Vec<_> = operand.operands().map(|value| self.receiver(value)).collect();
                quote!(#(#values)*.is_some())
            }
            _ => {
                let value = self.receiver(condition);
                quote!(#value == Some(true))
            }
        }
    }

    fn case(&mut self, parts: &[Expr]) -> TokenStream {
        let (branches, otherwise) = parts.as_chunks::<2>();
        let (conditions, results): (Vec<_>, Vec<_>) = branches
            .iter()
            .map(|[condition, result]| (self.truth(condition), self.value(result)))
            .unzip();
        let otherwise = self.value(&otherwise[0]);
        if conditions.len() <= LONGEST_CHAIN {
            quote!(#(if #conditions { #results } else)* { #otherwise })
        } else {
            quote!(match () { #(() if #conditions => #results,)* () => #otherwise })
        }
    }

    /// `first` stands in for the first argument, if there is one.
    fn call(
        &mut self,
        overload: &Overload,
        arguments: &[Expr],
        origin: Option<&Origin>,
        mut first: Option<TokenStream>,
    ) -> TokenStream {
        let (mut tested, mut bound, mut passed) = (Vec::new(), Vec::new(), Vec::new());
        for (position, argument) in arguments.iter().enumerate() {
            let parameter = overload.parameters[position.min(overload.parameters.len() - 1)];
            let value = match argument.as_literal() {
                Some(constant) if !overload.takes_nulls || parameter == Parameter::Unit => {
                    literal(constant, argument.ty)
                }
                _ if overload.takes_nulls => self.value(argument),
                _ => {
                    let name = "abcdefgh".get(bound.len()..=bound.len()).map_or_else(
                        || format_ident!("a{}", bound.len()),
                        |name| format_ident!("{name}"),
                    );
                    tested.push(first.take().unwrap_or_else(|| self.value(argument)));
                    bound.push(quote!(Some(#name)));
                    quote!(#name)
                }
            };
            passed.push(if parameter == Parameter::Any {
                quote!(Datum::from(#value))
            } else {
                value
            });
        }
        if overload.variadic {
            let rest = passed.split_off(overload.parameters.len() - 1);
            passed.push(quote!(&[#(#rest),*]));
        }
        passed.extend(overload.takes_context.then(|| quote!(cx)));
        let path: TokenStream = overload.path.parse().expect("a declared path is Rust");
        let module = (!DeclaredFunction::has(overload)).then(|| quote!(sql::));
        let call = quote!(#module #path(#(#passed),*));
        let flatten = overload.gives_null.then(|| quote!(.flatten()));
        let result = match (overload.can_fail, origin) {
            (true, Some(Origin(source))) => quote!(cx.check(#call, #source)#flatten),
            (true, None) => quote!(#call.ok()#flatten),
            (false, _) if overload.gives_null => call,
            (false, _) => quote!(Some(#call)),
        };
        match (&tested[..], &bound[..]) {
            ([], _) => result,
            ([tested], [bound]) => quote!(match #tested { #bound => #result, None => None }),
            _ => quote!(match (#(#tested),*) { (#(#bound),*) => #result, _ => None }),
        }
    }
}
