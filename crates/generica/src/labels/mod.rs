//! Rating sheets, and what raters agree on.
