//! A bucket's client, set up as Hadoop's S3A would be.

mod credentials;
mod endpoint;
mod http;
mod markers;
mod objects;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use ferro_conf::Conf;
use ferro_conf::settings::storage as setting;
use ferro_functions::{ErrorKind, Result, SparkError};
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::client::{HttpClient, HttpConnector};
use object_store::{BackoffConfig, ClientOptions, RetryConfig};
use parking_lot::Mutex;

use super::{Location, Storage, failed};
use credentials::Credentials;
use endpoint::Endpoint;

pub(crate) const REQUESTS_AT_ONCE: usize = 32;
const MOST_CLIENTS: usize = 256;
const LONGEST_BACKOFF: Duration = Duration::from_secs(15);

/// Settings that decide who may read the data, and so must not be ignored.
const UNSUPPORTED: [&str; 3] = ["acl.default", "delegation.token.binding", "security.credential.provider.path"];

/// Each holds open connections, and credentials that took a request to get.
static CLIENTS: LazyLock<Mutex<Clients>> = LazyLock::new(Mutex::default);
type Clients = HashMap<(Storage, Location), Arc<Bucket>>;

pub(super) struct Bucket {
    pub store: Arc<AmazonS3>,
    /// The general settings, and over them the bucket's own.
    pub conf: Conf,
    endpoint: Endpoint,
    http: HttpClient,
    is_anonymous: bool,
}

impl Bucket {
    pub fn open(storage: &Storage, location: &Location) -> Result<Arc<Self>> {
        if location.local_path().is_some() {
            return Err(SparkError::internal(format!("{location} is not on S3")));
        }
        let (key, mut clients) = ((storage.clone(), location.root()), CLIENTS.lock());
        if let Some(client) = clients.get(&key) {
            return Ok(client.clone());
        }
        if clients.len() >= MOST_CLIENTS {
            clients.clear();
        }
        let client = Arc::new(Self::connect(settings_of(storage, location.bucket())?, location)?);
        clients.insert(key, client.clone());
        Ok(client)
    }

    fn connect(conf: Conf, location: &Location) -> Result<Self> {
        // Fails if a provider is installed already, which serves as well.
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but it is what gRPC uses here too")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let (endpoint, credentials) = (Endpoint::of(&conf, location.bucket())?, Credentials::choose(&conf)?);
        let is_anonymous = matches!(credentials, Credentials::Anonymous);
        let options = client_options(&conf);
        let builder = AmazonS3Builder::new()
            .with_bucket_name(location.bucket())
            .with_region(&endpoint.region)
            // This is to say that the URL names the bucket, in whichever style.
            .with_virtual_hosted_style_request(true)
            .with_endpoint(&endpoint.bucket_url)
            .with_client_options(options.clone())
            .with_http_connector(http::Discreet)
            .with_retry(retries(&conf))
            .with_request_payer(conf.get(&setting::REQUESTER_PAYS))
            .with_disable_bulk_delete(!conf.get(&setting::BULK_DELETE));
        let unreachable = |error| failed("reach", location, error);
        let store = Arc::new(encrypted(credentials.give_to(builder), &conf)?.build().map_err(unreachable)?);
        Ok(Self { store, http: http::Discreet.connect(&options).map_err(unreachable)?, conf, endpoint, is_anonymous })
    }
}

fn settings_of(storage: &Storage, bucket: &str) -> Result<Conf> {
    let prefix = format!("bucket.{bucket}.");
    let own = storage.settings().filter_map(|(key, value)| Some((key.strip_prefix(&prefix)?, value)));
    let mut conf = Conf::default();
    for (key, value) in storage.settings().chain(own) {
        let key =
            key.replace("server-side-encryption-", "encryption.").replace("server-side-encryption.", "encryption.");
        if UNSUPPORTED.contains(&key.as_str()) && !value.is_empty() {
            return Err(SparkError::unsupported(format!("the setting fs.s3a.{key}")));
        }
        let key = format!("{}{key}", setting::S3_PREFIX);
        if value.is_empty() { conf.unset(&key) } else { conf.set(key, value).map_err(misconfigured)? }
    }
    Ok(conf)
}

fn client_options(conf: &Conf) -> ClientOptions {
    // No limit on a whole request: a large download may take long, as long as it moves.
    let mut options = ClientOptions::new().with_allow_http(true).with_timeout_disabled();
    let unless_zero = |timeout: Duration| Some(timeout).filter(|timeout| !timeout.is_zero());
    options = match unless_zero(conf.get(&setting::CONNECT_TIMEOUT)) {
        Some(timeout) => options.with_connect_timeout(timeout),
        None => options.with_connect_timeout_disabled(),
    };
    if let Some(timeout) = unless_zero(conf.get(&setting::READ_TIMEOUT)) {
        options = options.with_read_timeout(timeout);
    }
    match conf.get(&setting::PROXY_HOST) {
        Some(host) => options.with_proxy_url(format!("http://{host}:{}", conf.get(&setting::PROXY_PORT))),
        None => options,
    }
}

fn retries(conf: &Conf) -> RetryConfig {
    let init_backoff = conf.get(&setting::RETRY_INTERVAL).clamp(Duration::from_millis(1), LONGEST_BACKOFF);
    RetryConfig {
        backoff: BackoffConfig { init_backoff, max_backoff: LONGEST_BACKOFF, base: 2.0 },
        max_retries: conf.get(&setting::RETRY_LIMIT),
        // A retry keeps its signature, which S3 takes for 15 minutes.
        retry_timeout: Duration::from_secs(10 * 60),
    }
}

fn encrypted(builder: AmazonS3Builder, conf: &Conf) -> Result<AmazonS3Builder> {
    let Some(algorithm) = conf.get(&setting::ENCRYPTION) else { return Ok(builder) };
    let key = conf.get(&setting::ENCRYPTION_KEY);
    let (kind, key_option) = match algorithm.to_ascii_uppercase().as_str() {
        "AES256" => ("AES256", None),
        "SSE-KMS" => ("aws:kms", Some("sse_kms_key_id")),
        "DSSE-KMS" => ("aws:kms:dsse", Some("sse_kms_key_id")),
        "SSE-C" if key.is_some() => ("sse-c", Some("sse_customer_key_base64")),
        "SSE-C" => return Err(misconfigured(format!("SSE-C needs {}.", setting::ENCRYPTION_KEY.key()))),
        "CSE-KMS" | "CSE-CUSTOM" => return Err(SparkError::unsupported("client-side encryption on S3")),
        _ => {
            let expected = "AES256, SSE-KMS, DSSE-KMS or SSE-C";
            return Err(misconfigured(format!("{} should be {expected}.", setting::ENCRYPTION.key())));
        }
    };
    let mut options = [("server_side_encryption", kind.to_owned())].into_iter().chain(key_option.zip(key));
    options.try_fold(builder, |builder, (option, value)| {
        Ok(builder.with_config(option.parse().map_err(SparkError::internal)?, value))
    })
}

fn misconfigured(message: impl ToString) -> SparkError {
    SparkError::plain(ErrorKind::IllegalArgument, message.to_string())
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
