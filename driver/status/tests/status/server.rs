use std::net::{Ipv4Addr, SocketAddr, TcpListener};

use axum::Router;
use ferro_metrics::Registry;
use ferro_status::{Status, StatusError};

use crate::rig::{Rig, conf, http, runtime};

fn serve(settings: &[(&str, &str)]) -> Result<Option<SocketAddr>, StatusError> {
    let status = Status::start(&conf(settings), &Registry::default()).unwrap();
    runtime().block_on(async { status.serve(Router::new(), Ipv4Addr::LOCALHOST.into()) })
}

#[test]
fn a_taken_port_is_passed_over_unless_retries_are_off() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let text = port.to_string();
    assert!((port + 1..=port + 16).contains(&serve(&[("spark.ui.port", &text)]).unwrap().unwrap().port()));
    let error = serve(&[("spark.ui.port", &text), ("spark.port.maxRetries", "0")]).unwrap_err().to_string();
    assert!(error.contains(&text) && error.contains("spark.ui.port"), "{error}");
    assert_eq!(serve(&[("spark.ui.port", &text), ("spark.ui.enabled", "false")]).unwrap(), None);
}

#[test]
fn on_loopback_only_loopback_names_are_answered() {
    let rig = Rig::new(&[]);
    for path in ["/", "/api/v1/applications", "/ui/data/settings", "/metrics"] {
        let code = |host| http(rig.address, "GET", path, host).0;
        assert_eq!(["localhost:4040", "LOCALHOST", "127.0.0.1:1", "[::1]:4040"].map(code), [200; 4], "{path}");
        assert_eq!(
            ["other.example", "localhost.other.example:4040", "127.0.0.1.example", ""].map(code),
            [403; 4],
            "{path}"
        );
    }
}

#[test]
fn it_only_reads_and_every_answer_carries_the_policy() {
    let rig = Rig::new(&[]);
    for (method, path, expected) in [
        ("GET", "/", 200),
        ("GET", "/ui/main.js", 200),
        ("GET", "/ui/../Cargo.toml", 404),
        ("GET", "/api/v1/applications/%3Cscript%3E", 404),
        ("POST", "/api/v1/applications/app-1/jobs", 405),
        ("DELETE", "/ui/data/jobs/0", 405),
    ] {
        let (code, head, _) = http(rig.address, method, path, "localhost");
        assert_eq!(code, expected, "{method} {path}");
        assert!(head.contains("content-security-policy: default-src 'none'; script-src 'self';"), "{head}");
        assert!(head.contains("nosniff") && !head.contains("unsafe-"), "{head}");
    }
}
