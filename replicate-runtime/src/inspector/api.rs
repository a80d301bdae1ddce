//! The page's questions, and their answers in JSON. `page/types.d.ts` describes those. Times are microseconds.

use std::sync::Arc;

use hyper::StatusCode;
use serde::{Deserialize, Serialize};

use super::name;
use super::period::EventKind;
use super::sight::{MAX_EXPLAINED, Question};
use super::subject::Subject;

/// A status, and words for a person.
pub type Failure = (StatusCode, String);

#[derive(Deserialize)]
struct Query {
    /// Without it, the end.
    at: Option<u64>,
    from: Option<u64>,
    client: Option<u64>,
    kind: Option<EventKind>,
    /// Their ids, with commas between them.
    #[serde(default)]
    actors: String,
}

pub async fn answer(subject: Arc<Subject>, path: &str, query: &str) -> Result<Vec<u8>, Failure> {
    let query: Query = serde_urlencoded::from_str(query).map_err(fail(StatusCode::BAD_REQUEST))?;
    if path == "sight" {
        let (asker, connection) = subject
            .asker()
            .zip(query.client)
            .ok_or("Only a live server has clients.")
            .map_err(fail(StatusCode::BAD_REQUEST))?;
        let actors = query.actors.split(',').filter_map(name::parse).take(MAX_EXPLAINED).collect();
        return json(&asker.ask(Question { connection, actors }).await.map_err(fail(StatusCode::CONFLICT))?);
    }
    let path = path.to_owned();
    let reading = tokio::task::spawn_blocking(move || read(&subject, &path, &query));
    reading.await.map_err(fail(StatusCode::INTERNAL_SERVER_ERROR))?
}

fn read(subject: &Subject, path: &str, query: &Query) -> Result<Vec<u8>, Failure> {
    let (at, client, damaged) = (query.at.unwrap_or(u64::MAX), query.client, fail(StatusCode::UNPROCESSABLE_ENTITY));
    match path {
        "overview" => json(&subject.overview(client)),
        "moment" => json(&subject.viewer().moment(at, name::parse(&query.actors)).map_err(damaged)?),
        "next" | "previous" => json(&subject.viewer().step(at, path == "next").map_err(damaged)?),
        "bandwidth" => json(&subject.timeline().bandwidth(query.from.unwrap_or(0)..at, client)),
        "events" => json(&subject.timeline().events(at, client, query.kind)),
        _ => Err((StatusCode::NOT_FOUND, "The inspector has no such page.".into())),
    }
}

fn json(value: &impl Serialize) -> Result<Vec<u8>, Failure> {
    serde_json::to_vec(value).map_err(fail(StatusCode::INTERNAL_SERVER_ERROR))
}

fn fail<E: ToString>(status: StatusCode) -> impl FnOnce(E) -> Failure {
    move |error| (status, error.to_string())
}
