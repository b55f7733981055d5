//! Functions about the session or the query, and those that raise errors.

use std::os::unix::fs::MetadataExt;

use arrow::array::AsArray;

use crate::kernel::Nulls;
use crate::table::param::{CONDITION, Param, STRING};
use crate::table::{Call, Function, custom};
use crate::{ErrorKind, Result, SparkError, SparkType, Typed};

/// The release of Spark whose answers Ferro gives, and in place of its commit, none.
const VERSION: &str = "4.2.1 0000000000000000000000000000000000000000";

pub(crate) fn functions() -> Vec<Function> {
    vec![
        custom("typeof", 1..=1, |call| Ok(call.types[0].to_string().as_str().into())),
        custom("version", 0..=0, |_| Ok(VERSION.into())),
        custom("current_catalog", 0..=0, |_| Ok("spark_catalog".into())),
        custom("current_schema", 0..=0, |_| Ok("default".into()))
            .aliases(&["current_database"])
            .display(|_| "current_schema()".into()),
        custom("current_path", 0..=0, |_| Ok("system.builtin,system.session,spark_catalog.default".into())),
        custom("current_user", 0..=0, |_| Ok(user().unwrap_or_else(|| "spark".into()).as_str().into()))
            .aliases(&["user", "session_user"]),
        custom("raise_error", 1..=1, raise_error)
            .kernel(|b| {
                let messages = b.args[0].array.as_string_view();
                let message = messages.iter().flatten().next().unwrap_or("null");
                Err(SparkError::new(ErrorKind::Runtime, "USER_RAISED_EXCEPTION", message))
            })
            .nulls(Nulls::Handles),
        custom("assert_true", 1..=2, |call| {
            let message = format!("'{}' is not true!", call.names(..1));
            call.add_defaults([true.into(), message.as_str().into()]);
            let [condition, message] = call.take([CONDITION, Param::Any])?;
            call.delegate("if", [condition, Typed::null(SparkType::Null), call.delegate("raise_error", [message])?])
        }),
    ]
}

/// `SPARK_USER`, or else the owner of this process.
fn user() -> Option<String> {
    std::env::var("SPARK_USER").ok().or_else(|| {
        let id = std::fs::metadata("/proc/self").ok()?.uid().to_string();
        let accounts = std::fs::read_to_string("/etc/passwd").ok()?;
        let account = accounts.lines().find(|line| line.split(':').nth(2) == Some(&id))?;
        account.split(':').next().map(str::to_owned)
    })
}

fn raise_error(call: &mut Call) -> Result<Typed> {
    call.display = call.prefix(format!("USER_RAISED_EXCEPTION, map(errorMessage, {})", call.names(..)));
    let message = call.take([STRING])?;
    Ok(call.apply(message, SparkType::Null)?.with_nullable(true))
}
