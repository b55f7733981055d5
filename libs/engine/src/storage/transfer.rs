//! Whole files, to and from storage.

use std::io;
use std::path::Path;

use bytes::Bytes;
use ferro_functions::Result;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use object_store::ObjectStoreExt;
use object_store::buffered::BufWriter;
use tokio::fs::File;
use tokio::io::AsyncWriteExt;

use super::{Location, Storage, failed, not_found};

impl Storage {
    /// The file's contents, a piece at a time.
    pub async fn stream(&self, file: &Location) -> Result<BoxStream<'static, Result<Bytes>>> {
        let ((store, key), file) = (self.store(file)?, file.clone());
        match store.get(&key).await {
            Ok(found) => Ok(found.into_stream().map_err(move |error| failed("read", &file, error)).boxed()),
            Err(object_store::Error::NotFound { .. }) => Err(not_found(&file)),
            Err(error) => Err(failed("read", &file, error)),
        }
    }

    pub async fn read(&self, file: &Location) -> Result<Bytes> {
        let pieces: Vec<Bytes> = self.stream(file).await?.try_collect().await?;
        Ok(pieces.concat().into())
    }

    /// The file appears whole or not at all.
    pub async fn write(&self, file: &Location, contents: Bytes) -> Result<()> {
        let (store, key) = self.store(file)?;
        store.put(&key, contents.into()).await.map(drop).map_err(|error| failed("write", file, error))
    }

    /// The same, with the contents of a local file of any size.
    pub async fn upload(&self, source: &Path, file: &Location) -> Result<()> {
        let (store, key) = self.store(file)?;
        let mut writer = BufWriter::new(store, key).with_max_concurrency(2);
        let copied: io::Result<()> = async {
            tokio::io::copy(&mut File::open(source).await?, &mut writer).await?;
            writer.shutdown().await
        }
        .await;
        copied.map_err(|error| failed("write", file, error))
    }
}
