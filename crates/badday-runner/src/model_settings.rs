//! Finds the endpoint and the key of a model that is named as `PROVIDER:NAME`.

use std::env;
use std::time::Duration;

use badday_model::{Model, Provider};

use crate::error::RunError;

const LONGEST_RETRY_BUDGET: Duration = Duration::from_secs(120);

pub(crate) struct ModelSettings<'a> {
    provider: Provider,
    model: &'a str,
    pub(crate) base_url: Option<String>,
    key: Option<String>,
    key_variable: String,
}

impl<'a> ModelSettings<'a> {
    /// What is not given comes from the provider's usual variables.
    pub(crate) fn find(name: &'a str, base_url: Option<&str>) -> Result<Self, RunError> {
        let parts = name.split_once(':').filter(|(_, model)| !model.is_empty());
        let (prefix, model) = parts.ok_or_else(|| RunError::ModelName(name.to_owned()))?;
        let provider = Provider::named(prefix).ok_or_else(|| RunError::UnknownProvider(prefix.to_owned()))?;
        let variable = provider.vendor().to_uppercase();
        let setting = |name: &str| {
            let value = env::var(format!("{variable}_{name}")).ok();
            value.map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
        };
        let (base_url, key) =
            (base_url.map(str::to_owned).or_else(|| setting("BASE_URL")), setting("API_KEY"));
        Ok(Self { provider, model, base_url, key, key_variable: format!("{variable}_API_KEY") })
    }

    /// The provider's own endpoint needs a key.
    pub(crate) fn require_endpoint(&self) -> Result<(), RunError> {
        match self.base_url.is_some() || self.key.is_some() {
            true => Ok(()),
            false => Err(RunError::NoApiKey { variable: self.key_variable.clone() }),
        }
    }

    /// `timeout` is the run's time limit for one trial.
    pub(crate) fn connect(self, timeout: Duration) -> Result<Model, RunError> {
        let Self { provider, model, base_url, key, key_variable } = self;
        Model::new(provider, model, base_url.as_deref(), key, LONGEST_RETRY_BUDGET.min(timeout / 2))
            .map_err(|source| RunError::ModelSettings { key_variable, source })
    }
}
