//! The two requests that `object_store` can sign but has no call for.

use std::error::Error;

use ferro_conf::settings::storage::{REQUESTER_PAYS, RETRY_INTERVAL, RETRY_LIMIT};
use ferro_functions::Result;
use object_store::aws::AwsAuthorizer;
use object_store::client::{HttpRequest, HttpRequestBody};
use reqwest::{Method, StatusCode};
use roxmltree::Document;

use super::Bucket;
use super::http::text_of;
use super::objects::prefix;
use crate::storage::{Location, failed};

type Failure = Box<dyn Error + Send + Sync>;

impl Bucket {
    pub async fn delete_marker(&self, folder: &Location) -> Result<()> {
        let key = encoded(&prefix(folder)).replace("%2F", "/");
        self.send(Method::DELETE, &key).await.map(drop).map_err(|error| failed("delete", folder, error))
    }

    pub async fn pending_uploads(&self, folder: &Location) -> Result<Vec<(Location, String)>> {
        let (mut uploads, mut resumption) = (Vec::new(), Some(String::new()));
        while let Some(markers) = resumption {
            let page = self.send(Method::GET, &format!("?uploads=&prefix={}{markers}", encoded(&prefix(folder)))).await;
            resumption = page
                .and_then(|page| read_page(&page, folder, &mut uploads))
                .map_err(|error| failed("list the uploads in", folder, error))?;
        }
        Ok(uploads)
    }

    async fn send(&self, method: Method, target: &str) -> Result<String, Failure> {
        let mut retries = self.conf.get(&RETRY_LIMIT);
        loop {
            match self.send_once(method.clone(), target).await {
                Ok((status, body)) if status.is_success() => return Ok(body),
                Ok((status, body)) if retries == 0 || !status.is_server_error() => {
                    return Err(format!("{status}: {body}").into());
                }
                Err(error) if retries == 0 => return Err(error),
                _ => retries -= 1,
            }
            tokio::time::sleep(self.conf.get(&RETRY_INTERVAL)).await;
        }
    }

    async fn send_once(&self, method: Method, target: &str) -> Result<(StatusCode, String), Failure> {
        let mut request = HttpRequest::new(HttpRequestBody::empty());
        *request.method_mut() = method;
        *request.uri_mut() = format!("{}/{target}", self.endpoint.bucket_url).parse()?;
        if !self.is_anonymous {
            let credential = self.store.credentials().get_credential().await?;
            AwsAuthorizer::new(&credential, "s3", &self.endpoint.region)
                .with_request_payer(self.conf.get(&REQUESTER_PAYS))
                .try_authorize(&mut request, None)?;
        }
        let (head, body) = self.http.execute(request).await?.into_parts();
        Ok((head.status, String::from_utf8_lossy(&body.bytes().await?).into_owned()))
    }
}

/// Gives the parameters that ask for the next page, if there is one.
fn read_page(page: &str, folder: &Location, uploads: &mut Vec<(Location, String)>) -> Result<Option<String>, Failure> {
    let (document, root) = (Document::parse(page)?, folder.root());
    let result = document.root_element();
    for upload in result.children().filter(|node| node.has_tag_name("Upload")) {
        let (key, id) = text_of(upload, "Key").zip(text_of(upload, "UploadId")).ok_or("an upload has no key or id")?;
        uploads.push((root.join(key), id.to_owned()));
    }
    let next = text_of(result, "NextKeyMarker").zip(text_of(result, "NextUploadIdMarker"));
    let next = next.filter(|_| text_of(result, "IsTruncated") == Some("true"));
    Ok(next.map(|(key, id)| format!("&key-marker={}&upload-id-marker={}", encoded(key), encoded(id))))
}

/// As a signature needs it.
fn encoded(text: &str) -> String {
    let as_in_a_form: String = url::form_urlencoded::byte_serialize(text.as_bytes()).collect();
    as_in_a_form.replace('+', "%20").replace('*', "%2A").replace("%7E", "~")
}
