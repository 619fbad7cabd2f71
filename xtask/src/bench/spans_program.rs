//! `spans COUNT`: that many `tracing` spans in nests of four, of which three have fields.

use tracing::info_span;
use tracing_subscriber::layer::SubscriberExt;
// It chooses the client's features, and has a function that they need.
use tracy_instrument as _;

const ROUTES: [&str; 4] = ["/", "/login", "/search", "/cart/checkout"];

fn main() {
    let subscriber = tracing_subscriber::registry().with(tracing_tracy::TracyLayer::default());
    tracing::subscriber::set_global_default(subscriber).unwrap();
    let count: usize = std::env::args().next_back().unwrap().parse().unwrap();
    // Each set of values is a source location, and upstream's capture program has room for 32,767.
    for request in 0..count / 4 {
        let _request =
            info_span!("request", route = ROUTES[request % 4], user = request % 997).entered();
        drop(info_span!("parse").entered());
        let _query = info_span!("query", table = "orders", shard = request % 16).entered();
        drop(info_span!("fetch", rows = request % 50).entered());
    }
}
