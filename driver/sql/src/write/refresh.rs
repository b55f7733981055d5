//! Brings caches up to date with files that have changed.

use ferro_engine::storage::Location;
use ferro_functions::Result;

use crate::session::Session;

impl Session {
    pub(crate) async fn refresh_path(&self, location: &Location) -> Result<()> {
        self.forget_listings(location);
        Ok(())
    }
}
