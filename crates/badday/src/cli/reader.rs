//! The flags that name a model to read the answers.

use std::time::Duration;

use badday_runner::{ModelReader, RunError};
use clap::Args;

#[derive(Args)]
pub struct ReaderArgs {
    /// Have openai:NAME or anthropic:NAME read the answers, for other languages and hard prose [default: the built-in reader]
    #[arg(long, value_name = "PROVIDER:NAME")]
    reader: Option<String>,
    /// The reader's endpoint, such as http://localhost:11434/v1
    #[arg(long, value_name = "URL", requires = "reader")]
    reader_url: Option<String>,
}

impl ReaderArgs {
    pub fn connect(&self, timeout: Duration) -> Result<Option<ModelReader>, RunError> {
        self.reader
            .as_deref()
            .map(|name| ModelReader::new(name, self.reader_url.as_deref(), timeout))
            .transpose()
    }

    pub fn words(&self) -> impl Iterator<Item = String> {
        let flags = [("--reader", &self.reader), ("--reader-url", &self.reader_url)].into_iter();
        flags.filter_map(|(flag, value)| Some([flag.to_owned(), value.clone()?])).flatten()
    }
}
