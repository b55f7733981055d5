//! Types in DDL and in messages.

use ferro_functions::{IntervalField, SparkType, StructField};
use ferro_sql::proto::expression::literal::LiteralType;
use ferro_sql::types::{parse_ddl, to_proto};
use rand::prelude::*;

use crate::messages::{literal, select};
use crate::{rows, session};

fn random_type(random: &mut StdRng, depth: usize) -> SparkType {
    use SparkType::*;
    let mut nested = || random_type(random, depth.saturating_sub(1));
    if depth > 0 {
        let (first, second) = (nested(), nested());
        let fields =
            vec![StructField::new("a `b", first.clone(), false), StructField::new("select", second.clone(), true)];
        let choices =
            [first.clone(), SparkType::array(first.clone(), true), SparkType::map(first, second, true), Struct(fields)];
        return choices.choose(random).unwrap().clone();
    }
    let precision = random.random_range(1..=38);
    let sized = [
        Decimal { precision, scale: random.random_range(0..=precision) as i8 },
        DayTimeInterval { start: IntervalField::Hour, end: IntervalField::ALL[random.random_range(3..6)] },
        SparkType::YEAR_TO_MONTH,
    ];
    let plain = [Null, Boolean, Byte, Short, Int, Long, Float, Double, String, Binary, Date, Timestamp, TimestampNtz];
    plain.into_iter().chain(sized).choose(random).unwrap()
}

#[tokio::test]
async fn any_type_survives_ddl_a_cast_and_a_message() {
    let (mut random, session) = (StdRng::seed_from_u64(1), session());
    for _ in 0..300 {
        let data_type = random_type(&mut random, 3);
        assert_eq!(parse_ddl(&data_type.sql()).unwrap(), data_type);
        let cast = rows(session.run_text(&format!("SELECT CAST(NULL AS {})", data_type.sql())).await.unwrap());
        assert_eq!(cast.columns[0].data_type, data_type);
        let null = select(None, vec![literal(LiteralType::Null(to_proto(&data_type)))]);
        assert_eq!(session.resolve(&null).await.unwrap().columns()[0].data_type, data_type);
    }
}

#[test]
fn a_list_of_columns_is_a_struct() {
    let columns = vec![StructField::new("a", SparkType::Int, false), StructField::new("date", SparkType::Date, true)];
    assert_eq!(parse_ddl("a int not null, date: date").unwrap(), SparkType::Struct(columns));
    assert_eq!(parse_ddl("a int, b integr").unwrap_err().message, "Unsupported data type \"INTEGR\".");
}
