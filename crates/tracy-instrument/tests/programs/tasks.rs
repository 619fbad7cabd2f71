//! Fifty tasks on four threads, beside two other libraries on the same client.

use std::error::Error;
use std::time::Duration;

use tracing_subscriber::layer::SubscriberExt;
use tracy_instrument::{profile, zone};

#[profile("request")]
async fn request(text: String) -> Result<Box<dyn std::fmt::Display + Send>, Box<dyn Error + Send + Sync>> {
    let number: u32 = text.parse()?;
    tokio::task::yield_now().await;
    Store.fetch(number).await?.for_each(drop);
    Ok(Box::new(number))
}

struct Store;

#[profile]
impl Store {
    async fn fetch<T: Into<u32>>(&self, count: T) -> std::io::Result<impl Iterator<Item = u32> + use<T>>
    where
        T: Send,
    {
        tokio::time::sleep(Duration::from_millis(20)).await;
        zone!("decode");
        Ok(0..count.into())
    }
}

#[tokio::main(worker_threads = 4)]
async fn main() {
    let tasks = Vec::from_iter((0..50).map(|index| tokio::spawn(request(index.to_string()))));
    for (index, task) in tasks.into_iter().enumerate() {
        assert_eq!(task.await.unwrap().unwrap().to_string(), index.to_string());
    }

    let subscriber = tracing_subscriber::registry().with(tracing_tracy::TracyLayer::default());
    tracing::subscriber::with_default(subscriber, || {
        zone!("ours");
        let _span = tracing::info_span!("from tracing").entered();
        profiling::scope!("from profiling");
        zone!("ours again");
    });
}
