//! From the text of a revision to its objects.

use std::collections::{BTreeMap, BTreeSet};

use k8s::applier::parallel::{self, REQUESTS};
use k8s::applier::{Key, Object, Set};
use k8s::client::Error;
use k8s::core::ordering::Placement;
use k8s::core::{GroupKind, ObjectId, document, yaml_objects};
use k8s::manager::Manager;
use kubeyaml::Node;

use super::Revision;

/// The objects of a revision.
pub struct Objects {
    pub set: Set,
    /// What is wrong with each document that is left out.
    pub problems: Vec<String>,
}

impl Objects {
    /// Tests are left out, since only `helm test` runs them.
    pub async fn of(revision: &Revision, manager: &Manager<'_>) -> Result<Self, Error> {
        let (mut objects, mut problems) = (Vec::new(), Vec::new());
        for text in chart::split_documents(revision.manifest()) {
            let origin = text.lines().find_map(|line| line.strip_prefix("# Source: ")).unwrap_or_default();
            // A block of text that ends a document has a final line break in the manifest, and none in a hook.
            parse_documents(origin, &format!("{text}\n"), &mut objects, &mut problems);
        }
        // Helm takes hooks out before post-rendering, so one that a post-renderer adds is an ordinary object.
        objects.iter_mut().for_each(|object| (object.placement.hook, object.placement.wave) = (None, 0));
        revision
            .hooks()
            .for_each(|(origin, text)| parse_documents(origin, text, &mut objects, &mut problems));
        objects.retain(|object| object.hook().is_none_or(|hook| !hook.triggers.is_empty()));
        Ok(Self { set: assign_namespaces(objects, revision.namespace(), manager).await?, problems })
    }
}

/// Adds the objects in a text. Their keys have a namespace only if they name one.
pub fn parse_documents(origin: &str, text: &str, objects: &mut Vec<Object>, problems: &mut Vec<String>) {
    let place = if origin.is_empty() { "The post-renderer's output" } else { origin };
    let mut parse = || {
        for document in kubeyaml::documents(text).map_err(|error| format!("{place}: {error}."))? {
            let value = document.map_err(|error| format!("{place}: {error}."))?.value;
            if !yaml_objects::is_empty(&value) {
                yaml_objects::flatten::<String>(place, &value, &mut |place, node| {
                    let object = object(node).map_err(|problem| format!("{place}: {problem}."))?;
                    objects.push(Object { origin: origin.into(), ..object });
                    Ok(())
                })?;
            }
        }
        Ok(())
    };
    problems.extend(parse().err());
}

fn object(node: &Node) -> Result<Object, String> {
    let mut body = document::body(node)?;
    let placement = Placement::for_helm(&body);
    let generate_name = placement.hook.as_ref().and_then(|_| document::name_by_prefix(&mut body));
    document::problem(&body).map_or(Ok(()), Err)?;
    let id = ObjectId::of(&body);
    document::normalize(&mut body);
    body["metadata"].as_object_mut().and_then(|metadata| metadata.remove("namespace"));
    Ok(Object { generate_name, ..Object::new(&id, &body, placement) })
}

/// Puts each object of a namespaced kind that names no namespace into the release's. A kind that neither the objects
/// nor the cluster define is taken to be namespaced. Of two ordinary objects with one name, the later wins.
pub async fn assign_namespaces(
    objects: Vec<Object>,
    namespace: &str,
    manager: &Manager<'_>,
) -> Result<Set, Error> {
    let kind_of = |GroupKind(group, kind): GroupKind<'_>| (group.to_owned(), kind.to_owned());
    let definitions = objects.iter().filter(|object| object.key.group_kind() == GroupKind::CRD);
    let mut scopes: BTreeMap<_, _> =
        definitions.filter_map(|object| document::defined_kind(&object.body())).collect();
    let undefined = objects.iter().filter(|object| !scopes.contains_key(&kind_of(object.key.group_kind())));
    let kinds: BTreeSet<_> = undefined
        .map(|object| ObjectId { namespace: namespace.into(), name: String::new(), ..object.id() })
        .collect();
    let locate = |id: ObjectId| async move { (manager.locate(&id).await, id) };
    for (located, id) in parallel::each(REQUESTS, kinds.into_iter().collect(), locate).await {
        match located {
            Ok(found) => scopes.extend(found.map(|found| (kind_of(id.group_kind()), found.kind.namespaced))),
            // The release's own workloads may be what has to be mended.
            Err(error) if error.status().is_some() && !id.group_kind().is_built_in() => {}
            Err(error) => return Err(error),
        }
    }
    let mut set = Set::default();
    for object in objects {
        let key: Key = match (scopes.get(&kind_of(object.key.group_kind())), object.key.namespace()) {
            (Some(false), _) => object.key.in_namespace(""),
            (_, "") => object.key.in_namespace(namespace),
            _ => object.key.clone(),
        };
        match object.hook() {
            Some(_) => set.hooks.push(Object { key, ..object }),
            None => drop(set.objects.insert(key.clone(), Object { key, ..object })),
        }
    }
    Ok(set)
}
