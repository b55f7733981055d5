//! Ferro's Python package, which is embedded so that users install only PySpark, and the Python that runs it.

use std::ffi::OsString;
use std::path::Path;
use std::{env, fs, io};

use ferro_conf::Conf;
use ferro_conf::settings::application::PYTHON;

const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/python_package.rs"));

/// Writes the package into `folder`, and returns the `PYTHONPATH` that finds it.
pub fn unpack_package(folder: &Path) -> io::Result<OsString> {
    for (name, contents) in FILES {
        let path = folder.join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, contents)?;
    }
    let inherited = env::var_os("PYTHONPATH");
    env::join_paths(std::iter::once(folder.to_owned()).chain(inherited.iter().flat_map(env::split_paths)))
        .map_err(io::Error::other)
}

/// The Python for tasks.
pub fn interpreter(conf: &Conf) -> OsString {
    let named = conf.get(&PYTHON).map(OsString::from).or_else(|| env::var_os("PYSPARK_PYTHON"));
    named.filter(|name| !name.is_empty()).or_else(installer).unwrap_or_else(|| "python3".into())
}

/// The Python whose `pip` installed this binary. Its environment need not be activated.
fn installer() -> Option<OsString> {
    env::current_exe().ok()?.ancestors().find_map(|prefix| {
        let releases = fs::read_dir(prefix.join("lib")).ok()?.flatten();
        let with_ferro = releases.filter(|release| release.path().join("site-packages/ferro_spark").is_dir());
        let mut pythons = with_ferro.map(|release| prefix.join("bin").join(release.file_name()));
        pythons.find(|python| python.is_file()).map(OsString::from)
    })
}
