use futures_util::StreamExt;
use tonic::Request;

use super::{
    Server, convert,
    proto::{self, provider_server::Provider as _},
};
use crate::{
    About, Action, Attribute, Block, Call, Catalog, DataSource, Diagnostic, Nested, OnProgress, Path,
    Provider, Type, UNKNOWN, Value, async_trait, nfc,
};

struct Toy;

#[async_trait]
impl Provider for Toy {
    type Client = ();
    const ABOUT: About = About { name: "toy", version: "1.0.0", summary: "", replaces: None };

    fn schema(&self) -> Block {
        Block::default()
    }

    async fn configure(&self, _: &Call, _: Value) -> Result<(), Diagnostic> {
        Ok(())
    }

    fn catalog(&self) -> Catalog<()> {
        Catalog::default().data_source("toy_order", Order).action("toy_fall", Fall)
    }
}

/// Does what its `order` says.
struct Order;

#[async_trait]
impl DataSource<()> for Order {
    fn schema(&self) -> Block {
        let login = Block::default().attribute("key", Attribute::optional(Type::String, "").sensitive());
        Block::default()
            .attribute("order", Attribute::required(Type::String, ""))
            .block("login", Nested::list(login))
    }

    async fn read(&self, call: &Call, _: &(), config: Value) -> Result<Value, Diagnostic> {
        match config["order"].as_str() {
            Some("panic") => panic!("hunter2"),
            Some("wait") => call.cancellation().cancelled().await,
            Some("echo") => return Ok(config.with("order", Value::from_json(&UNKNOWN.into()))),
            Some("login") => {
                return Err(Diagnostic::error("Bad key", "").at(Path::new("login").index(0).attribute("key")));
            }
            _ => call.report(Diagnostic::warning("Odd order", "").at("order")),
        }
        Ok(config)
    }
}

/// Tells of its progress, and panics.
struct Fall;

#[async_trait]
impl Action<()> for Fall {
    fn schema(&self) -> Block {
        Block::default()
    }

    async fn invoke(&self, _: &Call, _: &(), _: Value, progress: &OnProgress<'_>) -> Result<(), Diagnostic> {
        progress("falling");
        panic!("hunter2")
    }
}

async fn configured() -> Server<Toy> {
    let server = Server::new(Toy);
    server.configure_provider(Request::new(proto::ConfigureRequest::default())).await.unwrap();
    server
}

async fn give(server: &Server<Toy>, order: &str) -> proto::ValueReply {
    let config = convert::encode(&Value::object([("order", order)]), &Order.schema().implied_type()).ok();
    let request = proto::ConfigRequest { type_name: "toy_order".into(), config, capabilities: Vec::new() };
    server.read_data_source(Request::new(request)).await.unwrap().into_inner()
}

#[tokio::test]
async fn a_panic_fails_one_call_and_keeps_its_message_private() {
    let server = configured().await;
    let failed = give(&server, "panic").await;
    assert!(failed.diagnostics[0].detail.contains("panicked"));
    assert!(!format!("{failed:?}").contains("hunter2"));

    let next = give(&server, "dance").await;
    assert!(next.value.is_some());
    assert_eq!(next.diagnostics[0].path, Some(convert::path(&"order".into())));
}

#[tokio::test]
async fn stopping_ends_a_call_under_way() {
    let server = configured().await;
    let (waited, _) =
        tokio::join!(give(&server, "wait"), server.stop_provider(Request::new(proto::Nothing {})));
    assert!(waited.value.is_some());
}

#[tokio::test]
async fn an_error_never_points_at_a_secret_in_a_data_sources_block() {
    let refused = give(&configured().await, "login").await;
    assert_eq!((&*refused.diagnostics[0].summary, &refused.diagnostics[0].path), ("Bad key", &None));
}

#[tokio::test]
async fn a_live_string_that_spells_an_unknown_stays_text() {
    let reply = give(&configured().await, "echo").await.value.unwrap();
    let value = convert::decode(&reply, &Order.schema().implied_type()).unwrap();
    assert_eq!(value["order"].as_str(), Some(&*nfc(UNKNOWN)));
}

#[tokio::test]
async fn an_action_completes_even_after_a_panic() {
    use proto::action_event::Kind;
    let request = proto::ConfigRequest { type_name: "toy_fall".into(), ..Default::default() };
    let events = configured().await.invoke_action(Request::new(request)).await.unwrap().into_inner();
    let kinds: Vec<_> = events.map(|event| event.unwrap().kind.unwrap()).collect().await;
    let [Kind::Progress(progress), Kind::Completed(completed)] = &kinds[..] else { panic!("{kinds:?}") };
    assert_eq!(progress.message, "falling");
    assert!(completed.diagnostics[0].detail.contains("panicked"));
}
