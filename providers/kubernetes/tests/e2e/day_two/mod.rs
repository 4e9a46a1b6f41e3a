//! Running an application: bulk import, waits for operators, results and one-off runs.
