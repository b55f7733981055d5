//! The HTTP client below `object_store`. It turns passing faults into those that are retried, and keeps secrets out of errors.
//!
//! S3 answers a refused request with the access key, the session token and every signed header in it, and
//! `object_store` quotes that answer. So it is cut down here, before anything else sees it.

use std::error::Error;
use std::time::Duration;

use async_trait::async_trait;
use ferro_conf::settings::storage::REGION;
use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService, ReqwestConnector,
};
use reqwest::StatusCode;
use roxmltree::{Document, Node};

const PART_TIMEOUT: Duration = Duration::from_secs(15 * 60);

#[derive(Debug)]
pub(super) struct Discreet;

impl HttpConnector for Discreet {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let connect = |options| ReqwestConnector::default().connect(options);
        // The read timeout would run during the whole of an upload, however well that moves.
        let patient = options.clone().with_read_timeout_disabled().with_timeout(PART_TIMEOUT);
        Ok(HttpClient::new(Service { client: connect(options)?, uploader: connect(&patient)? }))
    }
}

#[derive(Debug)]
struct Service {
    client: HttpClient,
    uploader: HttpClient,
}

#[async_trait]
impl HttpService for Service {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let query = request.uri().query().unwrap_or_default();
        let client = if query.contains("partNumber=") { &self.uploader } else { &self.client };
        let asks_for_data = query.is_empty();
        let response = client.execute(request).await.map_err(with_cause)?;
        if response.status().is_success() {
            return if asks_for_data { Ok(response) } else { read_whole(response).await };
        }
        let (mut head, body) = response.into_parts();
        let mut summary = summary(&String::from_utf8_lossy(&body.bytes().await?)).unwrap_or_default();
        if summary.starts_with("RequestTimeout:") {
            // S3 sends it as a 400.
            head.status = StatusCode::REQUEST_TIMEOUT;
        }
        let region = head.headers.get("x-amz-bucket-region").and_then(|region| region.to_str().ok());
        if let Some(region) = region.filter(|_| head.status == StatusCode::MOVED_PERMANENTLY) {
            summary = format!("The bucket is in {region}: set {} to that.", REGION.key());
            // `object_store` would drop the body of a redirect.
            head.status = StatusCode::MISDIRECTED_REQUEST;
        }
        Ok(HttpResponse::from_parts(head, summary.into()))
    }
}

/// So that a listing or a receipt that is cut short is asked for again. The library resumes only downloads.
async fn read_whole(response: HttpResponse) -> Result<HttpResponse, HttpError> {
    let (head, body) = response.into_parts();
    let body = body.bytes().await.map_err(|error| HttpError::new(HttpErrorKind::Request, error))?;
    Ok(HttpResponse::from_parts(head, body.into()))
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
