//! Refusals and failures, as `{"error": {"code": …, "message": …}}`.

use axum::body::Body;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use generica::{Error, Fault};
use generica_tables::run::RunError;
use serde_json::json;

#[derive(Clone, Debug)]
pub struct Failure {
    code: Code,
    pub message: String,
    /// The option at fault, if it is one.
    option: Option<String>,
}

#[derive(Clone, Copy, Debug, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    BadRequest,
    BadOptions,
    BadInput,
    Unauthorized,
    Forbidden,
    NotFound,
    WrongMethod,
    Timeout,
    TooLarge,
    Busy,
    ModelFailed,
    Internal,
}

impl Code {
    pub fn with(self, message: impl ToString) -> Failure {
        Failure {
            code: self,
            message: message.to_string(),
            option: None,
        }
    }

    fn status(self) -> StatusCode {
        match self {
            Self::BadRequest | Self::BadOptions | Self::BadInput => StatusCode::BAD_REQUEST,
            Self::Unauthorized => StatusCode::UNAUTHORIZED,
            Self::Forbidden => StatusCode::FORBIDDEN,
            Self::NotFound => StatusCode::NOT_FOUND,
            Self::WrongMethod => StatusCode::METHOD_NOT_ALLOWED,
            Self::Timeout => StatusCode::REQUEST_TIMEOUT,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Busy => StatusCode::TOO_MANY_REQUESTS,
            Self::ModelFailed | Self::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }
}

impl Failure {
    /// The work panicked.
    pub fn crashed() -> Self {
        Code::Internal.with("the work failed through a bug; the server's log has the details")
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = match error.fault() {
            Fault::Options => Code::BadOptions,
            Fault::Input => Code::BadInput,
            Fault::Model => Code::ModelFailed,
            Fault::Output => Code::TooLarge,
        };
        let option = match &error {
            Error::Options(error) => error.option().map(String::from),
            _ => None,
        };
        Self {
            option,
            ..code.with(error)
        }
    }
}

/// Results go to memory, so only their size can fail them.
impl From<RunError> for Failure {
    fn from(error: RunError) -> Self {
        Code::TooLarge.with(error)
    }
}

pub fn json_response(text: impl Into<Body>) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], text.into()).into_response()
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let mut response = json_response(
            json!({"error": {"code": self.code, "message": self.message, "option": self.option}})
                .to_string(),
        );
        *response.status_mut() = self.code.status();
        let advice = match self.code {
            Code::Busy => Some((header::RETRY_AFTER, "1")),
            Code::Unauthorized => Some((header::WWW_AUTHENTICATE, "Bearer")),
            _ => None,
        };
        (response.headers_mut())
            .extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}
