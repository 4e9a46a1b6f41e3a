use tonic::Request;

use super::{
    Server, convert,
    proto::{self, provider_server::Provider as _},
};
use crate::{
    About, Attribute, Block, Call, Catalog, DataSource, Diagnostic, Provider, Type, Value, async_trait,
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
        Catalog::default().data_source("toy_order", Order)
    }
}

/// Does what its `order` says.
struct Order;

#[async_trait]
impl DataSource<()> for Order {
    fn schema(&self) -> Block {
        Block::default().attribute("order", Attribute::required(Type::String, ""))
    }

    async fn read(&self, call: &Call, _: &(), config: Value) -> Result<Value, Diagnostic> {
        match config["order"].as_str() {
            Some("panic") => panic!("hunter2"),
            Some("wait") => call.cancellation().cancelled().await,
            _ => call.report(Diagnostic::warning("Odd order", "").at("order")),
        }
        Ok(config)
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
