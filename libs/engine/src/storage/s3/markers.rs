//! Deletes directory markers. `object_store` can sign the request, but has no way to name a key that ends in a slash.

use std::error::Error;

use ferro_conf::settings::storage::{REQUESTER_PAYS, RETRY_INTERVAL, RETRY_LIMIT};
use ferro_functions::Result;
use object_store::aws::AwsAuthorizer;
use object_store::client::{HttpRequest, HttpRequestBody};
use reqwest::{Method, StatusCode};

use super::Bucket;
use super::objects::prefix;
use crate::storage::{Location, failed};

type Failure = Box<dyn Error + Send + Sync>;

impl Bucket {
    pub async fn delete_marker(&self, folder: &Location) -> Result<()> {
        let key = encoded(&prefix(folder)).replace("%2F", "/");
        self.send(&key).await.map_err(|error| failed("delete", folder, error))
    }

    async fn send(&self, key: &str) -> Result<(), Failure> {
        let mut retries = self.conf.get(&RETRY_LIMIT);
        loop {
            match self.send_once(key).await {
                Ok((status, _)) if status.is_success() => return Ok(()),
                Ok((status, body)) if retries == 0 || !status.is_server_error() => {
                    return Err(format!("{status}: {body}").into());
                }
                Err(error) if retries == 0 => return Err(error),
                _ => retries -= 1,
            }
            tokio::time::sleep(self.conf.get(&RETRY_INTERVAL)).await;
        }
    }

    async fn send_once(&self, key: &str) -> Result<(StatusCode, String), Failure> {
        let mut request = HttpRequest::new(HttpRequestBody::empty());
        *request.method_mut() = Method::DELETE;
        *request.uri_mut() = format!("{}/{key}", self.endpoint.bucket_url).parse()?;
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

/// As a signature needs it.
fn encoded(text: &str) -> String {
    let as_in_a_form: String = url::form_urlencoded::byte_serialize(text.as_bytes()).collect();
    as_in_a_form.replace('+', "%20").replace('*', "%2A").replace("%7E", "~")
}
