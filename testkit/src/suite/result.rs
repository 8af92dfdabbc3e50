use std::fmt;
use std::panic::Location;

/// The result of a test. `?` turns any error into a [`Failure`].
pub type TestResult<T = ()> = Result<T, Failure>;

/// Why a test failed, with the line at which it did.
pub struct Failure(pub(super) String);

impl<E: fmt::Display> From<E> for Failure {
    #[track_caller]
    fn from(error: E) -> Self {
        Self(format!("{}: {error}", Location::caller()))
    }
}

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// What a test may return: nothing, or a `Result`.
pub trait IntoTestResult {
    /// The test's outcome.
    ///
    /// # Errors
    /// If the test failed.
    fn into_test_result(self) -> TestResult;
}

impl IntoTestResult for () {
    fn into_test_result(self) -> TestResult {
        Ok(())
    }
}

impl<E: fmt::Debug> IntoTestResult for Result<(), E> {
    fn into_test_result(self) -> TestResult {
        self.map_err(|error| Failure(format!("{error:?}")))
    }
}
