//! The UI's files, embedded as they are.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

use super::Source;

macro_rules! files {
    ($kind:literal: $($name:literal),*) => {
        &[$((concat!("/ui/", $name), $kind, include_str!(concat!("../../ui/", $name)))),*]
    };
}

/// Path, content type and content.
const FILES: &[&[(&str, &str, &str)]] = &[
    &[("/", "text/html; charset=utf-8", include_str!("../../ui/index.html"))],
    files!("image/svg+xml": "icon.svg"),
    files!("text/css; charset=utf-8": "base.css", "widgets.css", "charts.css"),
    files!("text/javascript; charset=utf-8":
        "main.js", "dom.js", "format.js", "route.js", "widgets.js", "graph.js", "timeline.js", "pointer.js",
        "pages/jobs.js", "pages/stages.js", "pages/executors.js", "pages/pools.js",
        "pages/sql.js", "pages/settings.js"),
];

pub(super) fn router() -> Router<Source> {
    FILES.iter().copied().flatten().fold(Router::new(), |router, &(path, kind, content)| {
        router.route(path, get(move || async move { ([(CONTENT_TYPE, kind)], content) }))
    })
}
