//! The Spark Connect crate has messages and a client. This declares the server.

use tonic_build::manual::{Builder, Method, MethodBuilder, Service};

/// A call whose messages are `{route}Request` and `{route}Response`.
fn call(name: &str, route: &str) -> MethodBuilder {
    let message = |suffix| format!("ferro_sql::proto::{route}{suffix}");
    let method = Method::builder().name(name).route_name(route).codec_path("crate::connect::codec::Limited");
    method.input_type(message("Request")).output_type(message("Response"))
}

fn main() {
    let calls = [
        call("execute_plan", "ExecutePlan").server_streaming(),
        call("reattach_execute", "ReattachExecute")
            .output_type("ferro_sql::proto::ExecutePlanResponse")
            .server_streaming(),
        call("release_execute", "ReleaseExecute"),
        call("interrupt", "Interrupt"),
        call("analyze_plan", "AnalyzePlan"),
        call("config", "Config"),
        call("add_artifacts", "AddArtifacts").client_streaming(),
        call("artifact_status", "ArtifactStatus")
            .input_type("ferro_sql::proto::ArtifactStatusesRequest")
            .output_type("ferro_sql::proto::ArtifactStatusesResponse"),
        call("release_session", "ReleaseSession"),
        call("fetch_error_details", "FetchErrorDetails"),
        call("clone_session", "CloneSession"),
        call("get_status", "GetStatus"),
    ];
    let service = Service::builder().name("SparkConnectService").package("spark.connect");
    let service = calls.into_iter().fold(service, |service, call| service.method(call.build()));
    Builder::new().build_client(false).compile(&[service.build()]);
    println!("cargo::rerun-if-changed=build.rs");
}
