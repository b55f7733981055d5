//! Arrays of floats as vectors. One that holds a null gives null.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::Float32Type;
use itertools::Itertools;

use super::lists::Lists;
use crate::casts::list_array;
use crate::kernel::{Arg, Batch, Input, Nulls, primitive_array};
use crate::table::param::Param;
use crate::table::{Call, Function, custom};
use crate::{ErrorKind, Result, SparkError, SparkType, Typed, literal};

pub(super) fn functions() -> Vec<Function> {
    let of_two = |name| custom(name, 2..=2, |call| resolve(call, 2, SparkType::Float));
    let euclidean = || [literal(2_f32.into(), SparkType::Float)];
    let rows = [
        of_two("vector_inner_product").kernel(|b| pairs(b, |left, right| Some(sum(left, right, |x, y| x * y)))),
        of_two("vector_l2_distance")
            .kernel(|b| pairs(b, |left, right| Some(sum(left, right, |x, y| (x - y) * (x - y)).sqrt()))),
        of_two("vector_cosine_similarity").kernel(|b| {
            pairs(b, |left, right| {
                let lengths = (sum(left, left, |x, y| x * y) * sum(right, right, |x, y| x * y)).sqrt();
                is_divisor(lengths).then(|| sum(left, right, |x, y| x * y) / lengths)
            })
        }),
        custom("vector_norm", 2..=2, |call| resolve(call, 1, SparkType::Float)).defaults(euclidean()).kernel(|b| {
            let (vectors, degrees) = (Vectors::of(&b.args[0])?, f64::column(&b.args[1].array)?);
            b.map_rows(|row| norm(vectors.get(row), degrees[b.args[1].index(row)]).map(|norm| norm.map(f64::from)))
        }),
        custom("vector_normalize", 2..=2, |call| resolve(call, 1, SparkType::array(SparkType::Float, true)))
            .defaults(euclidean())
            .kernel(normalize),
    ];
    rows.map(|row| row.nulls(Nulls::Adds)).into()
}

fn resolve(call: &mut Call, vectors: usize, result: SparkType) -> Result<Typed> {
    let is_vector =
        |given: &SparkType| matches!(given, SparkType::Array { element, .. } if **element == SparkType::Float);
    if let Some(index) = call.types[..vectors].iter().position(|given| !is_vector(given)) {
        return Err(call.unexpected_type(index, "ARRAY<FLOAT>"));
    }
    if vectors == 1 && call.types[1] != SparkType::Float {
        return Err(call.unexpected_type(1, "FLOAT"));
    }
    call.take([Param::Any, Param::Any]).and_then(|args| call.apply(args, result))
}

struct Vectors(Lists);

impl Vectors {
    fn of(arg: &Arg) -> Result<Self> {
        Lists::of(arg).map(Self)
    }

    fn get(&self, row: usize) -> Option<&[f32]> {
        let (elements, span) = (self.0.elements().as_primitive::<Float32Type>(), self.0.span(row));
        (elements.null_count() == 0 || span.clone().all(|at| elements.is_valid(at))).then(|| &elements.values()[span])
    }
}

fn is_divisor(length: f32) -> bool {
    length.is_nan() || length >= f32::MIN_POSITIVE
}

/// Floats are added eight at a time and then to the total, which decides how Spark's answer is rounded.
fn sum(left: &[f32], right: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let add = |total, left: &[f32], right: &[f32]| left.iter().zip(right).fold(total, |sum, (&x, &y)| sum + term(x, y));
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<8>(), right.as_chunks::<8>());
    add(left.iter().zip(right).fold(0.0, |total, (left, right)| total + add(0.0, left, right)), left_rest, right_rest)
}

fn pairs(b: &Batch, measure: impl Fn(&[f32], &[f32]) -> Option<f32>) -> Result<ArrayRef> {
    let (left, right) = (Vectors::of(&b.args[0])?, Vectors::of(&b.args[1])?);
    b.map_rows(|row| match (left.0.span(row).len(), right.0.span(row).len()) {
        (first, second) if first != second => {
            let message = format!("Vectors must have the same dimension, but got {first} and {second}.");
            Err(SparkError::new(ErrorKind::IllegalArgument, "VECTOR_DIMENSION_MISMATCH", message))
        }
        _ => Ok(left.get(row).zip(right.get(row)).and_then(|(left, right)| measure(left, right)).map(f64::from)),
    })
}

fn norm(vector: Option<&[f32]>, degree: f64) -> Result<Option<f32>> {
    let greater = |most: f32, x: &f32| if most.is_nan() || most > x.abs() { most } else { x.abs() };
    match degree {
        1.0 => Ok(vector.map(|vector| sum(vector, vector, |x, _| x.abs()))),
        2.0 => Ok(vector.map(|vector| sum(vector, vector, |x, y| x * y).sqrt())),
        f64::INFINITY => Ok(vector.map(|vector| vector.iter().fold(0.0, greater))),
        _ => {
            let message = format!("The degree of a vector's norm must be 1.0, 2.0, or float('inf'), but got {degree}.");
            Err(SparkError::new(ErrorKind::IllegalArgument, "INVALID_VECTOR_NORM_DEGREE", message))
        }
    }
}

fn normalize(b: &Batch) -> Result<ArrayRef> {
    let (vectors, degrees) = (Vectors::of(&b.args[0])?, f64::column(&b.args[1].array)?);
    let (nulls, mut elements, mut lengths) = (b.nulls(), Vec::new(), Vec::with_capacity(b.rows));
    for row in 0..b.rows {
        let (is_given, vector) = (super::lists::is_valid(&nulls, row), vectors.get(row));
        let length = if is_given { norm(vector, degrees[b.args[1].index(row)])? } else { None };
        let scalable = vector.zip(length).filter(|&(vector, length)| vector.is_empty() || is_divisor(length));
        elements.extend(scalable.into_iter().flat_map(|(vector, length)| vector.iter().map(move |x| x / length)));
        lengths.push(scalable.map(|(vector, _)| vector.len()));
    }
    let offsets = OffsetBuffer::from_lengths(lengths.iter().map(|length| length.unwrap_or(0)));
    let present = lengths.iter().map(Option::is_some).collect_vec();
    list_array(&SparkType::Float, offsets, primitive_array(elements, None, &SparkType::Float)?, Some(present.into()))
}
