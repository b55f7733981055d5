//! S3, under the names that Hadoop's S3A gives its settings.

use std::time::Duration;

use crate::ByteSize;
use crate::setting::settings;

pub const S3_PREFIX: &str = "spark.hadoop.fs.s3a.";

settings! {
    /// The S3 server, as a host or a URL. The default is `$AWS_ENDPOINT_URL`, or else Amazon's.
    ENDPOINT: Option<String> = "spark.hadoop.fs.s3a.endpoint", "";
    /// The bucket's region. The default is the one in the endpoint's name, `$AWS_REGION`, or else `us-east-1`.
    REGION: Option<String> = "spark.hadoop.fs.s3a.endpoint.region", "";
    /// Whether the bucket's name goes in the URL's path, rather than in front of the host.
    PATH_STYLE: bool = "spark.hadoop.fs.s3a.path.style.access", "false";
    /// Whether an endpoint with no scheme is reached by HTTPS.
    SSL: bool = "spark.hadoop.fs.s3a.connection.ssl.enabled", "true";
    /// The access key's id.
    ACCESS_KEY: Option<String> = "spark.hadoop.fs.s3a.access.key", "";
    /// The secret access key.
    SECRET_KEY: Option<String> = "spark.hadoop.fs.s3a.secret.key", "";
    /// The session token of temporary keys.
    SESSION_TOKEN: Option<String> = "spark.hadoop.fs.s3a.session.token", "";
    /// The sources of [credentials](storage.md#credentials) to try, as class names separated by commas.
    PROVIDERS: Option<String> = "spark.hadoop.fs.s3a.aws.credentials.provider", "";
    /// How the server encrypts what is written: `AES256`, `SSE-KMS`, `DSSE-KMS` or `SSE-C`.
    ENCRYPTION: Option<String> = "spark.hadoop.fs.s3a.encryption.algorithm", "";
    /// The KMS key's id, or for `SSE-C` the key in Base64.
    ENCRYPTION_KEY: Option<String> = "spark.hadoop.fs.s3a.encryption.key", "";
    /// How many times a request is repeated when the server is busy, faulty or out of reach.
    RETRY_LIMIT: usize = "spark.hadoop.fs.s3a.retry.limit", "7";
    /// The wait before the first retry. Later waits grow, up to 15 seconds.
    RETRY_INTERVAL: Duration = "spark.hadoop.fs.s3a.retry.interval", "500ms";
    /// How long it may take to connect. With 0 there is no limit.
    CONNECT_TIMEOUT: Duration = "spark.hadoop.fs.s3a.connection.establish.timeout", "30s";
    /// How long the server may stay silent. With 0 there is no limit.
    READ_TIMEOUT: Duration = "spark.hadoop.fs.s3a.connection.timeout", "200s";
    /// The size of the parts in which a file is uploaded; from `5m` to `5g`. A file can have 10,000 parts.
    PART_SIZE: ByteSize = "spark.hadoop.fs.s3a.multipart.size", "16m";
    /// Whether one request deletes up to 1,000 files.
    BULK_DELETE: bool = "spark.hadoop.fs.s3a.multiobjectdelete.enable", "true";
    /// Whether requests agree to pay, as a Requester Pays bucket demands.
    REQUESTER_PAYS: bool = "spark.hadoop.fs.s3a.requester.pays.enabled", "false";
    /// An HTTP proxy through which S3 is reached.
    PROXY_HOST: Option<String> = "spark.hadoop.fs.s3a.proxy.host", "";
    /// That proxy's port.
    PROXY_PORT: u16 = "spark.hadoop.fs.s3a.proxy.port", "80";
}
