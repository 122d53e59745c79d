//! Whom a client trusts. Certificates are always verified.

use std::sync::Arc;

use rustls::client::WantsClientCert;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::{self, PemObject};
use rustls::{ClientConfig, ConfigBuilder, RootCertStore};

use super::Settings;

#[allow(deprecated, reason = "the other provider takes minutes longer to build")]
pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// The certificates that `option` gives, or else the system's.
pub fn roots(settings: &Settings, option: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    let roots = pem(settings, option)?;
    Some(roots.unwrap_or_else(|| rustls_native_certs::load_native_certs().certs))
        .filter(|roots| !roots.is_empty())
        .ok_or_else(|| format!("there is no certificate to trust: name one in `{option}`"))
}

/// The settings of a client that trusts `roots`.
#[cfg_attr(not(feature = "postgres"), allow(dead_code, reason = "HTTP has its own"))]
pub fn client(
    roots: Vec<CertificateDer<'static>>,
) -> Result<ConfigBuilder<ClientConfig, WantsClientCert>, String> {
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(roots);
    let versions =
        ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
    Ok(versions.map_err(|error| error.to_string())?.with_root_certificates(store))
}

/// The items of an option that holds PEM text, or the path of a PEM file.
pub fn pem<T: PemObject>(settings: &Settings, option: &str) -> Result<Option<Vec<T>>, String> {
    let Some(value) = settings.get(option) else { return Ok(None) };
    let items: Result<Vec<T>, _> = if value.contains("-----BEGIN") {
        T::pem_slice_iter(value.as_bytes()).collect()
    } else {
        T::pem_file_iter(value.trim_prefix("fs://")).and_then(Iterator::collect)
    };
    match items {
        Ok(items) if !items.is_empty() => Ok(Some(items)),
        Err(pem::Error::Io(error)) => {
            Err(format!("cannot read the file that `{option}` names: {error}"))
        }
        // The library's message can quote the text, which may be a key.
        _ => Err(format!("`{option}` is not PEM of the right kind")),
    }
}
