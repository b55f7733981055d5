//! Which server has a bucket.

use ferro_conf::Conf;
use ferro_conf::settings::storage::{ENDPOINT, PATH_STYLE, REGION, SSL};
use ferro_functions::Result;
use url::{Position, Url};

use super::{misconfigured, variable};

const DEFAULT_REGION: &str = "us-east-1";

pub(super) struct Endpoint {
    pub region: String,
    /// What a slash and a key are appended to.
    pub bucket_url: String,
}

impl Endpoint {
    pub fn of(conf: &Conf, bucket: &str) -> Result<Self> {
        let given =
            conf.get(&ENDPOINT).or_else(|| variable("AWS_ENDPOINT_URL_S3")).or_else(|| variable("AWS_ENDPOINT_URL"));
        // Manifests name the global endpoint out of habit, but it serves one region alone.
        let given =
            given.filter(|text| text.trim_start_matches("https://").trim_end_matches('/') != "s3.amazonaws.com");
        let given = given.map(|text| parse(&text, conf)).transpose()?;
        let region = conf.get(&REGION).or_else(|| region_in(given.as_ref()?.domain()?));
        let region = region.or_else(|| variable("AWS_REGION")).or_else(|| variable("AWS_DEFAULT_REGION"));
        let region = region.unwrap_or_else(|| DEFAULT_REGION.to_owned());
        let country = if region.starts_with("cn-") { ".cn" } else { "" };
        let url = given.map_or_else(|| parse(&format!("s3.{region}.amazonaws.com{country}"), conf), Ok)?;

        let fits_a_host_name =
            !bucket.contains(|character: char| character.is_ascii_uppercase() || "._".contains(character));
        let (scheme, server) = (url.scheme(), url[Position::BeforeHost..Position::AfterPath].trim_end_matches('/'));
        let bucket_url = match url.domain().is_some() && fits_a_host_name && !conf.get(&PATH_STYLE) {
            true => format!("{scheme}://{bucket}.{server}"),
            false => format!("{scheme}://{server}/{bucket}"),
        };
        Ok(Self { region, bucket_url })
    }
}

fn parse(endpoint: &str, conf: &Conf) -> Result<Url> {
    let scheme = if conf.get(&SSL) { "https" } else { "http" };
    let url =
        if endpoint.contains("://") { Url::parse(endpoint) } else { Url::parse(&format!("{scheme}://{endpoint}")) };
    let is_server = |url: &Url| matches!(url.scheme(), "http" | "https") && url.username().is_empty();
    url.ok().filter(is_server).ok_or_else(|| {
        misconfigured(format!("{} should be a host, or an http or https URL with no user in it.", ENDPOINT.key()))
    })
}

/// As in `s3.eu-west-1.amazonaws.com`, `s3-eu-west-1.amazonaws.com` and `bucket.vpce-1.s3.eu-west-1.vpce.amazonaws.com`.
fn region_in(host: &str) -> Option<String> {
    let labels = host.trim_end_matches(".cn").strip_suffix(".amazonaws.com")?.trim_end_matches(".vpce");
    let last = labels.rsplit('.').next()?.trim_start_matches("s3-");
    (last.matches('-').count() >= 2).then(|| last.to_owned())
}
