//! What each system makes of the forms that systems disagree on.
//!
//! Only the parser and the binder read this table. Both turn its answers into the common plan.

use crate::parse::Syntax;

pub struct Dialect {
    pub name: &'static str,
    pub syntax: Syntax,
    pub names: Names,
    pub values: Values,
    pub analytics: Analytics,
    pub windows: Windows,
    pub relations: Relations,
}

pub struct Names {
    /// Whether unquoted names must match in letter case.
    pub keep_case: bool,
    /// Whether unquoted names are output in lower case.
    pub fold_output: bool,
    pub aliases: Aliases,
    pub unaliased: Unaliased,
    pub shared: SharedName,
}

/// Where a select item's alias can be used, beside `GROUP BY`, `HAVING` and `ORDER BY`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aliases {
    Nowhere,
    /// Wherever no column has the name.
    UnlessColumn,
    /// Everywhere, hiding a column.
    Everywhere,
}

/// The name of a select item that has no alias.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unaliased {
    /// Its last name or function, or else `?column?`.
    LastName,
    /// Its column or function, or else `kuiper_field_N`.
    Numbered,
    /// Its text.
    Text,
}

/// What an unqualified name means when both sides of a join could have it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SharedName {
    Ambiguous,
    FirstThatHasIt,
    /// Always the left side's.
    Left,
}

pub struct Values {
    pub nulls: NullLogic,
    /// Whether `1.5` is a float, and not an exact number.
    pub decimals_are_floats: bool,
    /// Whether `7 / 2` is 3.5.
    pub divides_exactly: bool,
    /// Whether the average of integers is an integer.
    pub average_truncates: bool,
    /// Whether a declared array's first element is number 0.
    pub arrays_from_zero: bool,
    /// What `stddev` and `var` mean, where the dialect has them.
    pub stddev_is_sample: Option<bool>,
    pub var_is_sample: Option<bool>,
    pub collect_skips_nulls: Option<bool>,
    /// Whether each number's own size gives its unit as an instant.
    pub epoch_by_magnitude: bool,
    /// Whether a value of an unfit type is converted when it comes, as a field without a schema is.
    pub is_loosely_typed: bool,
    /// The functions that take null for empty text.
    pub null_is_empty_in: &'static [&'static str],
    /// Whether `greatest` and `least` are null if any argument is.
    pub extremes_are_strict: bool,
    /// Whether the median, a percentile or the spread of no values is 0.
    pub statistics_start_at_zero: bool,
    /// Whether `merge_agg` joins texts, and does not merge objects.
    pub merges_texts: bool,
    /// Whether `regexp_matches` gives a row for each match, and not a truth.
    pub matches_are_rows: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NullLogic {
    ThreeValued,
    /// A comparison with null is false.
    False,
    /// The same, but in `WHERE`, `=` and `!=` take null for a value.
    ValueInWhere,
}

pub struct Analytics {
    /// Whether calls see only the rows that pass a `WHERE` that has none, and with a window its results.
    pub run_late: bool,
    /// Whether a call repeats its last result for a row that fails its `WHEN`.
    pub repeat_when_skipped: bool,
    /// Whether a partition's first row is a change even if it is null.
    pub first_is_change: bool,
    /// Whether `acc_min`, `acc_max` and `acc_avg` of nothing are 0.
    pub empty_is_zero: bool,
    /// Whether the row that resets an `acc_*` is counted in it.
    pub reset_counts: Option<bool>,
    /// Whether `lag`'s default is computed once, from the partition's first row.
    pub default_from_first_row: bool,
}

pub struct Windows {
    /// Whether `TumblingWindow` and `HoppingWindow` hold their end, and not their start.
    pub hold_end: bool,
    pub sliding: Sliding,
    /// Whether `SessionWindow(unit, a, b)` gives the timeout first.
    pub timeout_first: Option<bool>,
    /// Whether `WHERE` acts on a window's contents, so that a row it drops still counts and triggers.
    pub filter_contents: bool,
    pub ungrouped: Ungrouped,
    /// How many of its units `window_start()` and `window_end()` have in a millisecond, if they are numbers.
    pub bounds_per_milli: Option<i64>,
    /// The size in seconds of the window that an aggregate gets if it has none.
    pub implicit_seconds: Option<i64>,
    /// Whether `ORDER BY`, `LIMIT` and `DISTINCT` do nothing without a window.
    pub batches_only: bool,
    /// Whether a tumbling or hopping window's first and last rows go by arrival, and not by time.
    pub by_arrival: bool,
}

/// What `SlidingWindow(unit, n)` emits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sliding {
    /// For each event, its own group.
    OwnGroup,
    /// For each event, every group.
    AllGroups,
    /// A group, whenever a row enters or leaves its window.
    EnterAndLeave,
}

/// What becomes of a selected column that is neither grouped nor aggregated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ungrouped {
    Refused,
    FirstRow,
    /// It is left out, and keys are output even if not selected.
    KeysInstead,
}

pub struct Relations {
    /// Whether the system has `CREATE SINK`. Every dialect takes it, so this only guides a hint.
    pub declares_sinks: bool,
    /// Whether a name that nothing declares is a stream, even beside declared ones.
    pub undeclared_are_streams: bool,
    /// Whether `CREATE TABLE` only types an input, and a joined input with no time is reference data.
    pub tables_are_inputs: bool,
    /// Whether a stream's join with a table is revised when the table changes.
    pub joins_are_revised: bool,
    /// Whether a row behind the watermark reaches no rule at all.
    pub rejects_late_at_source: bool,
    pub union_keeps_duplicates: bool,
    pub keys_can_be_null: bool,
    /// Whether a frame with `ORDER BY` and no bounds takes in the current row's peers.
    pub frames_hold_peers: bool,
}

pub const DEFAULT: Dialect = Dialect {
    name: "default",
    syntax: Syntax::DEFAULT,
    names: Names {
        keep_case: false,
        fold_output: false,
        aliases: Aliases::UnlessColumn,
        unaliased: Unaliased::LastName,
        shared: SharedName::Ambiguous,
    },
    values: Values {
        nulls: NullLogic::ThreeValued,
        decimals_are_floats: false,
        divides_exactly: false,
        average_truncates: false,
        arrays_from_zero: false,
        stddev_is_sample: None,
        var_is_sample: None,
        collect_skips_nulls: None,
        epoch_by_magnitude: false,
        is_loosely_typed: false,
        null_is_empty_in: &[],
        extremes_are_strict: false,
        statistics_start_at_zero: false,
        merges_texts: false,
        matches_are_rows: false,
    },
    analytics: Analytics {
        run_late: false,
        repeat_when_skipped: false,
        first_is_change: false,
        empty_is_zero: false,
        reset_counts: None,
        default_from_first_row: false,
    },
    windows: Windows {
        hold_end: true,
        sliding: Sliding::OwnGroup,
        timeout_first: None,
        filter_contents: false,
        ungrouped: Ungrouped::Refused,
        bounds_per_milli: None,
        implicit_seconds: None,
        batches_only: false,
        by_arrival: false,
    },
    relations: Relations {
        declares_sinks: false,
        undeclared_are_streams: false,
        tables_are_inputs: false,
        joins_are_revised: false,
        rejects_late_at_source: false,
        union_keeps_duplicates: false,
        keys_can_be_null: false,
        frames_hold_peers: true,
    },
};

const EKUIPER: Dialect = Dialect {
    name: "ekuiper",
    syntax: Syntax {
        double_quotes_make_strings: true,
        backslash_escapes: true,
        caret_is_xor: true,
        alias_by_equals: false,
    },
    names: Names {
        keep_case: true,
        aliases: Aliases::Everywhere,
        unaliased: Unaliased::Numbered,
        shared: SharedName::FirstThatHasIt,
        ..DEFAULT.names
    },
    values: Values {
        nulls: NullLogic::False,
        decimals_are_floats: true,
        is_loosely_typed: true,
        average_truncates: true,
        arrays_from_zero: true,
        stddev_is_sample: Some(false),
        var_is_sample: Some(false),
        collect_skips_nulls: Some(false),
        ..DEFAULT.values
    },
    analytics: Analytics {
        empty_is_zero: true,
        reset_counts: Some(true),
        default_from_first_row: true,
        ..DEFAULT.analytics
    },
    windows: Windows {
        hold_end: false,
        sliding: Sliding::AllGroups,
        timeout_first: Some(false),
        filter_contents: true,
        ungrouped: Ungrouped::FirstRow,
        bounds_per_milli: Some(1),
        batches_only: true,
        ..DEFAULT.windows
    },
    relations: Relations { undeclared_are_streams: true, ..DEFAULT.relations },
};

const STREAMSQL: Dialect = Dialect {
    name: "streamsql",
    syntax: Syntax { double_quotes_make_strings: true, alias_by_equals: false, ..DEFAULT.syntax },
    names: Names {
        keep_case: true,
        aliases: Aliases::Nowhere,
        unaliased: Unaliased::Text,
        shared: SharedName::Left,
        ..DEFAULT.names
    },
    values: Values {
        nulls: NullLogic::ValueInWhere,
        decimals_are_floats: true,
        is_loosely_typed: true,
        divides_exactly: true,
        arrays_from_zero: true,
        stddev_is_sample: Some(true),
        var_is_sample: Some(false),
        collect_skips_nulls: Some(true),
        null_is_empty_in: &[
            "upper",
            "lower",
            "trim",
            "substring",
            "replace",
            "indexof",
            "startswith",
            "endswith",
        ],
        extremes_are_strict: true,
        statistics_start_at_zero: true,
        merges_texts: true,
        ..DEFAULT.values
    },
    analytics: Analytics {
        run_late: true,
        repeat_when_skipped: true,
        first_is_change: true,
        reset_counts: Some(false),
        ..DEFAULT.analytics
    },
    windows: Windows {
        hold_end: false,
        ungrouped: Ungrouped::KeysInstead,
        bounds_per_milli: Some(1_000_000),
        implicit_seconds: Some(10),
        by_arrival: true,
        batches_only: true,
        ..DEFAULT.windows
    },
    relations: Relations { undeclared_are_streams: true, ..DEFAULT.relations },
};

const AZURE: Dialect = Dialect {
    name: "azure",
    syntax: Syntax { caret_is_xor: true, ..DEFAULT.syntax },
    names: Names { aliases: Aliases::Nowhere, ..DEFAULT.names },
    values: Values {
        decimals_are_floats: true,
        is_loosely_typed: true,
        arrays_from_zero: true,
        var_is_sample: Some(true),
        ..DEFAULT.values
    },
    windows: Windows {
        sliding: Sliding::EnterAndLeave,
        timeout_first: Some(true),
        ..DEFAULT.windows
    },
    relations: Relations {
        undeclared_are_streams: true,
        tables_are_inputs: true,
        union_keeps_duplicates: true,
        ..DEFAULT.relations
    },
    ..DEFAULT
};

const RISINGWAVE: Dialect = Dialect {
    name: "risingwave",
    syntax: Syntax { alias_by_equals: false, ..DEFAULT.syntax },
    names: Names { fold_output: true, aliases: Aliases::Nowhere, ..DEFAULT.names },
    values: Values {
        stddev_is_sample: Some(true),
        epoch_by_magnitude: true,
        matches_are_rows: true,
        ..DEFAULT.values
    },
    relations: Relations {
        declares_sinks: true,
        joins_are_revised: true,
        rejects_late_at_source: true,
        frames_hold_peers: false,
        keys_can_be_null: true,
        ..DEFAULT.relations
    },
    ..DEFAULT
};

/// The dialects that can be asked for by name.
pub const NAMED: [&Dialect; 4] = [&EKUIPER, &STREAMSQL, &AZURE, &RISINGWAVE];

/// Their names.
pub const DIALECTS: &[&str] = &[EKUIPER.name, STREAMSQL.name, AZURE.name, RISINGWAVE.name];
