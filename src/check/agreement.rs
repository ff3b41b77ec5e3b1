//! Whether one scalar of the target is one that the source allows.

use super::eval::{Datum, Scalar, Slack};
use crate::float::{Class, Float};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agreement {
    Differs,
    /// The evaluator could not follow one of them.
    Undecided,
    /// Allowed, and this many ULP apart if both are numbers.
    Within(u128),
}

/// With `max_ulp`, that takes the place of the distance that the flags explain.
pub fn agreement(source: Scalar, target: Scalar, max_ulp: Option<u64>) -> Agreement {
    let slack = source.slack.max(target.slack);
    let allowed_if =
        |allowed: bool| if allowed { Agreement::Within(0) } else { Agreement::Differs };
    let number = |datum: Datum| datum.float().filter(|x| !x.is_nan());
    match (source.datum, target.datum) {
        (Datum::Poison, _) => Agreement::Within(0),
        (Datum::Unknown, _) | (_, Datum::Unknown) => Agreement::Undecided,
        (_, Datum::Poison) => allowed_if(slack == Slack::Anything),
        (Datum::Undef(_), _) => Agreement::Within(0),
        (_, Datum::Undef(_)) => Agreement::Differs,
        (expected, actual) => match (number(expected), number(actual)) {
            (Some(expected), Some(actual)) => numbers(expected, actual, slack, max_ulp),
            (Some(_), None) => allowed_if(slack == Slack::Anything),
            _ => allowed_if(same(expected, actual) || slack >= Slack::AnyNumber),
        },
    }
}

fn numbers(expected: Float, actual: Float, slack: Slack, max_ulp: Option<u64>) -> Agreement {
    let distance = expected.ulps_from(actual);
    let allowed = match max_ulp.map_or(slack, Slack::Ulps) {
        _ if distance == 0 => expected == actual || slack != Slack::NONE,
        Slack::Ulps(limit) => distance <= u128::from(limit),
        _ => true,
    };
    if allowed { Agreement::Within(distance) } else { Agreement::Differs }
}

fn same(expected: Datum, actual: Datum) -> bool {
    match (expected, actual) {
        (Datum::AnyNan { negative, may_signal, .. }, Datum::Float(nan)) => {
            nan.is(if may_signal { Class::NAN } else { Class::QNAN })
                && negative.is_none_or(|negative| negative == nan.is_negative())
        }
        _ => expected == actual,
    }
}
