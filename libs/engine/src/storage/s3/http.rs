//! Keeps secrets out of errors.
//!
//! S3 answers a refused request with the access key, the session token and every signed header in it, and
//! `object_store` quotes that answer. So it is cut down here, before anything else sees it.

use std::error::Error;

use async_trait::async_trait;
use ferro_conf::settings::storage::REGION;
use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpRequest, HttpResponse, HttpService, ReqwestConnector,
};
use reqwest::StatusCode;
use roxmltree::{Document, Node};

#[derive(Debug)]
pub(super) struct Discreet;

impl HttpConnector for Discreet {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(Service(ReqwestConnector::default().connect(options)?)))
    }
}

#[derive(Debug)]
struct Service(HttpClient);

#[async_trait]
impl HttpService for Service {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let response = self.0.execute(request).await.map_err(with_cause)?;
        if response.status().is_success() {
            return Ok(response);
        }
        let (mut head, body) = response.into_parts();
        let mut summary = summary(&String::from_utf8_lossy(&body.bytes().await?)).unwrap_or_default();
        let region = head.headers.get("x-amz-bucket-region").and_then(|region| region.to_str().ok());
        if let Some(region) = region.filter(|_| head.status == StatusCode::MOVED_PERMANENTLY) {
            summary = format!("The bucket is in {region}: set {} to that.", REGION.key());
            // `object_store` would drop the body of a redirect.
            head.status = StatusCode::MISDIRECTED_REQUEST;
        }
        Ok(HttpResponse::from_parts(head, summary.into()))
    }
}

/// The library says only "error sending request", and keeps the reason for those who ask.
fn with_cause(error: HttpError) -> HttpError {
    let cause = std::iter::successors(Some(&error as &dyn Error), |&error| error.source()).last();
    HttpError::new_boxed(error.kind(), cause.unwrap_or(&error).to_string().into())
}

fn summary(body: &str) -> Option<String> {
    let document = Document::parse(body).ok()?;
    let error = document.descendants().find(|node| node.has_tag_name("Error"))?;
    Some(format!("{}: {}", text_of(error, "Code")?, text_of(error, "Message").unwrap_or_default()))
}

fn text_of<'a>(parent: Node<'a, '_>, name: &str) -> Option<&'a str> {
    parent.children().find(|child| child.has_tag_name(name))?.text()
}
