//! Where a bucket's credentials come from: the first of Hadoop's providers that has any.

use std::collections::HashMap;

use ferro_conf::Conf;
use ferro_conf::settings::storage::{ACCESS_KEY, PROVIDERS, SECRET_KEY, SESSION_TOKEN};
use ferro_functions::{Result, SparkError};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key};

use super::{misconfigured, variable};

pub(super) enum Credentials {
    Anonymous,
    /// Keys, or where to get them. With none of these options, the client asks the instance's metadata service.
    Options(Vec<(Key, String)>),
}

type Source = fn(&Conf) -> Result<Option<Credentials>>;

const EVERY_SOURCE: &[Source] = &[settings, environment, web_identity, profile, container, instance];

impl Credentials {
    pub fn choose(conf: &Conf) -> Result<Self> {
        let Some(named) = conf.get(&PROVIDERS) else { return first_of(EVERY_SOURCE, conf) };
        let classes = named.split(',').map(str::trim).filter(|class| !class.is_empty());
        first_of(&classes.map(sources_of).collect::<Result<Vec<_>>>()?.concat(), conf)
    }

    pub fn give_to(self, builder: AmazonS3Builder) -> AmazonS3Builder {
        match self {
            Self::Anonymous => builder.with_skip_signature(true),
            Self::Options(options) => {
                options.into_iter().fold(builder, |builder, (key, value)| builder.with_config(key, value))
            }
        }
    }
}

fn first_of(sources: &[Source], conf: &Conf) -> Result<Credentials> {
    sources.iter().find_map(|source| source(conf).transpose()).unwrap_or_else(|| {
        Err(misconfigured(format!("None of the providers that {} names has credentials for S3.", PROVIDERS.key())))
    })
}

/// The package does not matter: Hadoop and both of Amazon's SDKs have classes for the same sources.
fn sources_of(class: &str) -> Result<Vec<Source>> {
    let sources: &[Source] = match class.rsplit('.').next().unwrap_or(class) {
        "SimpleAWSCredentialsProvider" | "TemporaryAWSCredentialsProvider" => &[settings],
        "AnonymousAWSCredentialsProvider" | "AnonymousCredentialsProvider" => &[anonymous],
        "EnvironmentVariableCredentialsProvider" => &[environment],
        "WebIdentityTokenCredentialsProvider" | "WebIdentityTokenFileCredentialsProvider" => &[web_identity],
        "ProfileCredentialsProvider" | "ProfileAWSCredentialsProvider" => &[profile],
        "ContainerCredentialsProvider" => &[container],
        "InstanceProfileCredentialsProvider" => &[instance],
        "IAMInstanceCredentialsProvider" | "EC2ContainerCredentialsProviderWrapper" => &[container, instance],
        "DefaultAWSCredentialsProviderChain" | "DefaultCredentialsProvider" => &EVERY_SOURCE[1..],
        _ => return Err(SparkError::unsupported(format!("the credentials provider {class}"))),
    };
    Ok(sources.to_vec())
}

fn anonymous(_: &Conf) -> Result<Option<Credentials>> {
    Ok(Some(Credentials::Anonymous))
}

fn settings(conf: &Conf) -> Result<Option<Credentials>> {
    keys([&ACCESS_KEY, &SECRET_KEY, &SESSION_TOKEN].map(|setting| (setting.key(), conf.get(setting))))
}

fn environment(_: &Conf) -> Result<Option<Credentials>> {
    keys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"].map(|name| (name, variable(name))))
}

/// The keys in a section of `~/.aws/credentials`.
fn profile(_: &Conf) -> Result<Option<Credentials>> {
    let path = variable("AWS_SHARED_CREDENTIALS_FILE").or_else(|| Some(variable("HOME")? + "/.aws/credentials"));
    let Some(text) = path.and_then(|path| std::fs::read_to_string(path).ok()) else { return Ok(None) };
    let heading = format!("[{}]", variable("AWS_PROFILE").as_deref().unwrap_or("default"));
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    let section = lines.skip_while(|line| *line != heading).skip(1).take_while(|line| !line.starts_with('['));
    let values: HashMap<_, _> =
        section.filter_map(|line| line.split_once('=')).map(|(name, value)| (name.trim(), value.trim())).collect();
    let names = ["aws_access_key_id", "aws_secret_access_key", "aws_session_token"];
    keys(names.map(|name| (name, values.get(name).map(|&value| value.to_owned()))))
}

/// Half a pair is a mistake, and must not lead on to someone else's credentials.
fn keys(
    [(id_name, id), (secret_name, secret), (_, token)]: [(&str, Option<String>); 3],
) -> Result<Option<Credentials>> {
    match (id, secret) {
        (None, None) => Ok(None),
        (Some(id), Some(secret)) => {
            let pair = [(Key::AccessKeyId, id), (Key::SecretAccessKey, secret)];
            Ok(Some(Credentials::Options(pair.into_iter().chain(token.map(|token| (Key::Token, token))).collect())))
        }
        _ => Err(misconfigured(format!("Only one of {id_name} and {secret_name} is set."))),
    }
}

fn web_identity(_: &Conf) -> Result<Option<Credentials>> {
    let needed = [(Key::WebIdentityTokenFile, "AWS_WEB_IDENTITY_TOKEN_FILE"), (Key::RoleArn, "AWS_ROLE_ARN")];
    Ok(variables(
        &needed,
        &[(Key::RoleSessionName, "AWS_ROLE_SESSION_NAME"), (Key::StsEndpoint, "AWS_ENDPOINT_URL_STS")],
    ))
}

fn container(_: &Conf) -> Result<Option<Credentials>> {
    let task = [(Key::ContainerCredentialsRelativeUri, "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")];
    let pod = [
        (Key::ContainerCredentialsFullUri, "AWS_CONTAINER_CREDENTIALS_FULL_URI"),
        (Key::ContainerAuthorizationTokenFile, "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"),
    ];
    Ok(variables(&task, &[]).or_else(|| variables(&pod, &[])))
}

fn instance(_: &Conf) -> Result<Option<Credentials>> {
    let is_disabled = variable("AWS_EC2_METADATA_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true"));
    Ok(variables(&[], &[(Key::MetadataEndpoint, "AWS_EC2_METADATA_SERVICE_ENDPOINT")]).filter(|_| !is_disabled))
}

fn variables(needed: &[(Key, &str)], optional: &[(Key, &str)]) -> Option<Credentials> {
    let option = |&(key, name): &(Key, &str)| Some((key, variable(name)?));
    let mut options: Vec<_> = needed.iter().map(option).collect::<Option<_>>()?;
    options.extend(optional.iter().filter_map(option));
    Some(Credentials::Options(options))
}
