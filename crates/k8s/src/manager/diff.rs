//! Comparing a manifest with its live object. The kind's schema is fetched only where it can matter.

use base::Path;
use serde_json::Value as Json;

use super::{Manager, Types};
use crate::client::Error;
use crate::core::body::{set_namespace, writable};
use crate::core::compare::contains;
use crate::core::conform::{conform, has_convertible_text};
use crate::core::drift::{self, Addition, Adjustments, Difference, Observed, Subject, Takeover};
use crate::core::immutable::Replacement;
use crate::core::schema::KindSchema;
use crate::core::ssa::Writer;
use crate::core::{ApiKind, GroupKind, ObjectRef, nulls};

/// A manifest to compare with its object.
#[derive(Clone, Copy)]
pub struct Diff<'a> {
    /// The object's kind, in the manifest's version.
    pub kind: &'a ApiKind,
    /// The manifest that was last applied.
    pub manifest: &'a Json,
    /// The object as it is now.
    pub live: &'a Json,
    /// Who writes it.
    pub writer: Writer<'a>,
    /// Paths that others may change.
    pub computed: &'a [Vec<String>],
    /// The record of the last refresh or write. `None` for an object that is being taken over.
    pub observed: &'a Option<Observed>,
    /// What admission made of the last write.
    pub adjustments: &'a Adjustments,
}

/// How an object has drifted.
#[derive(Debug)]
pub struct Drift {
    /// The manifest with all the drift that an apply can repair: live values, and what others added.
    pub manifest: Json,
    /// The record to save.
    pub observed: Observed,
    /// See [`drift::Review::tolerated`].
    pub tolerated: Vec<Addition>,
    /// See [`drift::Exemptions::withheld`].
    pub withheld: Vec<Replacement>,
}

/// Where the reply to a write departs from the fields that were written.
#[derive(Debug, Default)]
pub struct Stored {
    /// The record to save.
    pub adjustments: Adjustments,
    /// The paths that are new in it.
    pub newly_adjusted: Vec<Path>,
    /// The other paths that differ.
    pub unexplained: Vec<Path>,
}

impl Manager<'_> {
    /// The schema of a kind.
    pub async fn schema(&self, kind: &ApiKind) -> Result<KindSchema, Error> {
        self.cluster.schema(self.call, &self.deadline, kind).await
    }

    /// The same for a custom resource. Only the quirks are known of any other kind, or if it cannot be fetched.
    pub async fn crd_schema(&self, kind: &ApiKind) -> KindSchema {
        let published = if kind.group_kind().is_built_in() { None } else { self.schema(kind).await.ok() };
        published.unwrap_or_else(|| KindSchema::unpublished(kind.group_kind()))
    }

    /// Where `live` departs from the fields of `manifest`, outside the `computed` paths.
    pub async fn differences(
        &self,
        kind: &ApiKind,
        manifest: &Json,
        live: &Json,
        computed: &[Vec<String>],
    ) -> Result<Vec<Difference>, Error> {
        if contains(live, &writable(manifest)) {
            return Ok(Vec::new());
        }
        Ok(drift::differences(manifest, live, self.schema(kind).await?.root(), computed))
    }

    /// What the server has made of a write from `before` to `after`, given the adjustments that were `known`.
    pub async fn stored(
        &self,
        kind: &ApiKind,
        [before, after]: [&Json; 2],
        written: &Json,
        known: &Adjustments,
        computed: &[Vec<String>],
    ) -> Result<Stored, Error> {
        let differences = self.differences(kind, after, written, computed).await?;
        let (adjustments, newly_adjusted) =
            known.after_write(before, after, &drift::with_live_values(after, &differences));
        let unexplained =
            differences.into_iter().map(|each| each.path).filter(|path| !adjustments.covers(path)).collect();
        Ok(Stored { adjustments, newly_adjusted, unexplained })
    }

    /// Finds all of an object's drift.
    pub async fn diff(&self, diff: Diff<'_>) -> Result<Drift, Error> {
        let Diff { kind, manifest, live, writer, computed, .. } = diff;
        let differences = self.differences(kind, manifest, live, computed).await?;
        // Only a CRD's schema has defaults and rules that the quirks lack.
        let fetched = if kind.group_kind().is_built_in() { None } else { Some(self.schema(kind).await) };
        let unpublished = KindSchema::unpublished(kind.group_kind());
        let published = fetched.as_ref().and_then(|fetched| fetched.as_ref().ok());

        let as_sent = (kind.group_kind() == GroupKind::SECRET).then(|| writable(manifest));
        let (configured, schema) = (as_sent.as_ref().unwrap_or(manifest), published.unwrap_or(&unpublished));
        let subject = Subject { configured, is_copy: false, live, schema, writer, computed };
        let drift::Review { mut observed, additions, tolerated } =
            Observed::review(diff.observed.as_ref(), subject, &self.settings.drift);
        match &fetched {
            Some(Ok(schema)) => observed.rules = schema.immutability_rules(live),
            Some(Err(error)) if !additions.found.is_empty() => return Err(error.clone()),
            _ => {}
        }

        // An addition is placed by the manifest's own indexes, so it goes in before any item comes out.
        let added = drift::with_live_values(manifest, &additions.as_differences(&differences));
        let mut drifted = drift::with_live_values(&added, &differences);
        let rules = KindSchema::with_rules(kind.group_kind(), &observed.rules);
        let mut withheld = drift::exemptions(manifest, &mut drifted, &rules, diff.adjustments).withheld;
        withheld.retain(|_| drift::is_worth_a_warning(live));
        Ok(Drift { manifest: drifted, observed, tolerated, withheld })
    }

    /// Compares an object with its configuration, where nothing says what was last written to it. What others have
    /// added stays, unless the record that is given has seen the object without it. Fields that the writer's own
    /// manager has, and the configuration lacks, go.
    pub async fn take_over(&self, diff: Diff<'_>) -> Result<Drift, Error> {
        let Diff { kind, manifest: configured, live, writer, computed, .. } = diff;
        let (policy, schema) = (&self.settings.drift, &KindSchema::unpublished(kind.group_kind()));
        let subject = Subject { configured, is_copy: false, live, schema, writer, computed };
        let drift::Review { observed, tolerated, .. } =
            Observed::review(diff.observed.as_ref(), subject, policy);
        let in_doubt = Observed { is_update_in_doubt: true, ..observed };
        let mut observed = Observed::review(Some(&in_doubt), subject, policy).observed;
        observed.is_update_in_doubt = false;
        let differences = &self.differences(kind, configured, live, computed).await?;
        let manifest = Takeover { configured, live, differences, computed }.before(&mut observed, policy);
        Ok(Drift { manifest, observed, tolerated, withheld: Vec::new() })
    }

    /// Saves a custom resource's immutability rules. If its schema cannot be fetched, the earlier ones stay.
    pub async fn update_rules(&self, kind: &ApiKind, live: &Json, observed: &mut Observed) {
        if !kind.group_kind().is_built_in()
            && let Ok(schema) = self.schema(kind).await
        {
            observed.rules = schema.immutability_rules(live);
        }
    }

    /// A configured object as it is sent, and a description of each value that does not fit its kind.
    pub async fn body(
        &self,
        object: &ObjectRef,
        fields: &Json,
        types: Types,
    ) -> Result<(Json, Vec<String>), Error> {
        let mut body = if types == Types::Verbatim && nulls::has_any(fields) {
            let mut marked = fields.clone();
            nulls::mark(&mut marked, self.schema(&object.kind).await?.root());
            writable(&marked)
        } else {
            writable(fields)
        };
        set_namespace(&mut body, object);
        if types != Types::Loose {
            return Ok((body, Vec::new()));
        }
        let problems = match self.schema(&object.kind).await {
            Ok(schema) => conform(&mut body, schema.root()),
            // The server refuses any other value of the wrong type, so the write cannot come out differently.
            Err(error) if error.stop().is_none() && !has_convertible_text(&body) => Vec::new(),
            Err(error) => return Err(error),
        };
        Ok((body, problems))
    }
}
