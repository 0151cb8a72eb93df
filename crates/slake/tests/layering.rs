//! No crate has an import circle, and the engine's modules stand in layers.
//!
//! A module *uses* another if its code, or that of a module inside it, has a path into the other. Paths are followed
//! through re-exports and found in macros. Code under `#[cfg(test)]` is exempt. A method call names no module, so it is
//! not seen.
//!
//! Siblings must not use each other in a circle. A child may use what its parent defines, because that is how Rust
//! spreads one type's methods over several files. A crate's root is the exception, since it would be a way round every
//! layer: its own code counts as one more sibling of the top-level modules.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, ImplItem, Item, UseTree};

/// The engine's top-level modules, highest layer first. Each may use only those in later rows.
const ENGINE_LAYERS: &[&[&str]] = &[
    &["world"],
    &["bodies", "liquid"],
    &["dynamics"],
    &["constraints"],
    &["colliders"],
    &["collision"],
    &["input"],
    &["report", "state"],
    &["scene"],
    &["schema"],
    &["particles"],
    &["compute"],
];
/// The engine's modules whose children must not use one another at all.
const INDEPENDENT_CHILDREN: &[&str] = &["bodies"];
/// What a crate's own root is called among its top-level modules.
const ROOT: &str = "crate";

/// The segments of a path. A module's start below the crate's root.
type Segments = Vec<String>;
/// For each parent, which of its children uses which, with the module and the path that show it.
type Uses = BTreeMap<Segments, BTreeMap<(String, String), String>>;

#[derive(Default)]
struct Module {
    /// By the name that each brings into scope.
    imports: BTreeMap<String, Segments>,
    /// All other paths in its code.
    paths: Vec<Segments>,
    children: Vec<syn::ItemMod>,
}

fn is_test_only(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|it| it.path().is_ident("cfg") && it.parse_args::<syn::Ident>().is_ok_and(|it| it == "test"))
}

impl Module {
    fn import(&mut self, mut path: Segments, tree: &UseTree) {
        let (last, name) = match tree {
            UseTree::Path(it) => return self.import([path, vec![it.ident.to_string()]].concat(), &it.tree),
            UseTree::Group(it) => return it.items.iter().for_each(|tree| self.import(path.clone(), tree)),
            UseTree::Glob(_) => return self.paths.push([path, vec!["*".to_owned()]].concat()),
            UseTree::Name(it) => (&it.ident, None),
            UseTree::Rename(it) => (&it.ident, Some(it.rename.to_string())),
        };
        path.extend((last != "self").then(|| last.to_string()));
        // A name may be imported twice, as `_` or in two functions.
        self.paths.extend(self.imports.insert(name.unwrap_or_else(|| path[path.len() - 1].clone()), path));
    }

    /// Finds the paths in tokens that have no known grammar.
    fn scan(&mut self, tokens: TokenStream) {
        let mut colons = 0;
        for token in tokens {
            match &token {
                TokenTree::Ident(name) if colons == 2 => self.paths.last_mut().unwrap().push(name.to_string()),
                TokenTree::Ident(name) => self.paths.push(vec![name.to_string()]),
                TokenTree::Group(group) => self.scan(group.stream()),
                _ => {}
            }
            colons = if matches!(token, TokenTree::Punct(it) if it.as_char() == ':') { colons + 1 } else { 0 };
        }
    }
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Const(syn::ItemConst { attrs, .. })
            | Item::Enum(syn::ItemEnum { attrs, .. })
            | Item::Fn(syn::ItemFn { attrs, .. })
            | Item::Impl(syn::ItemImpl { attrs, .. })
            | Item::Mod(syn::ItemMod { attrs, .. })
            | Item::Struct(syn::ItemStruct { attrs, .. })
            | Item::Use(syn::ItemUse { attrs, .. })
                if is_test_only(attrs) => {}
            Item::Mod(child) => self.children.push(child.clone()),
            Item::Use(import) => self.import(Vec::new(), &import.tree),
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        if !matches!(item, ImplItem::Fn(method) if is_test_only(&method.attrs)) {
            visit::visit_impl_item(self, item);
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.scan(call.tokens.clone());
    }
}

#[derive(Default)]
struct Crate(BTreeMap<Segments, Module>);

impl Crate {
    /// `folder` holds the files of the modules that `root` declares.
    fn parse(root: &str, folder: &Path) -> Self {
        let mut parsed = Self::default();
        parsed.add(Vec::new(), &syn::parse_file(root).unwrap().items, folder);
        parsed
    }

    fn read(root: &Path) -> Self {
        Self::parse(&std::fs::read_to_string(root).unwrap(), root.parent().unwrap())
    }

    fn add(&mut self, name: Segments, items: &[Item], folder: &Path) {
        let mut module = Module::default();
        items.iter().for_each(|item| module.visit_item(item));
        for child in std::mem::take(&mut module.children) {
            let folder = folder.join(child.ident.to_string());
            let from_file = || {
                let text = std::fs::read_to_string(folder.with_extension("rs"));
                syn::parse_file(&text.or_else(|_| std::fs::read_to_string(folder.join("mod.rs"))).unwrap())
                    .unwrap()
                    .items
            };
            let items = child.content.map_or_else(from_file, |(_, items)| items);
            self.add([name.clone(), vec![child.ident.to_string()]].concat(), &items, &folder);
        }
        self.0.insert(name, module);
    }

    /// The module that `path` leads to from `at`, if it is in this crate. Those that re-export on the way go to `via`.
    fn resolve(&self, mut at: Segments, path: &[String], via: &mut Vec<Segments>) -> Option<Segments> {
        for (index, segment) in path.iter().enumerate() {
            let child = [at.clone(), vec![segment.clone()]].concat();
            match (segment.as_str(), self.0[&at].imports.get(segment)) {
                // On its own, a word is a variable or a visibility rather than a module.
                ("crate" | "super" | "self", _) if path.len() == 1 => return None,
                ("crate", _) => at.clear(),
                ("super", _) => _ = at.pop(),
                ("self", _) => {}
                _ if path.len() > 1 && self.0.contains_key(&child) => at = child,
                (_, Some(import)) if import[0] != *segment || self.0.contains_key(&child) => {
                    via.extend((!at.is_empty()).then(|| at.clone()));
                    return self.resolve(at, &[import, &path[index + 1..]].concat(), via);
                }
                _ => return (index > 0).then_some(at),
            }
        }
        Some(at)
    }

    fn uses(&self) -> Uses {
        let mut uses = Uses::new();
        for (user, module) in &self.0 {
            // What the root merely re-exports, it does not use.
            for path in module.paths.iter().chain(module.imports.values().filter(|_| !user.is_empty())) {
                let mut reached = Vec::new();
                let end = self.resolve(user.clone(), path, &mut reached);
                for used in reached.into_iter().chain(end) {
                    let shared = user.iter().zip(&used).take_while(|(a, b)| a == b).count();
                    let sibling = |it: &Segments| it.get(shared).cloned().or(it.is_empty().then(|| ROOT.to_owned()));
                    if let Some(pair) = sibling(user).zip(sibling(&used)).filter(|(from, to)| from != to) {
                        let evidence = format!("{} has {}", full_name(user), path.join("::"));
                        uses.entry(user[..shared].to_vec()).or_default().entry(pair).or_insert(evidence);
                    }
                }
            }
        }
        uses
    }

    /// Every use that is part of a circle.
    fn circles(&self) -> Vec<String> {
        let mut faults = Vec::new();
        for siblings in self.uses().values() {
            for ((from, to), evidence) in siblings {
                let (mut reached, mut queue) = (BTreeSet::new(), vec![to]);
                while let Some(next) = queue.pop() {
                    queue.extend(siblings.keys().filter(|it| it.0 == *next && reached.insert(&it.1)).map(|it| &it.1));
                }
                faults.extend(reached.contains(from).then(|| format!("circle {from} -> {to}: {evidence}")));
            }
        }
        faults
    }

    /// Every top-level module that has no layer, and every use that is not of a lower layer or is between independents.
    fn layer_faults(&self, layers: &[&[&str]], independent: &[&str]) -> Vec<String> {
        let layer = |name: &String| layers.iter().position(|row| row.contains(&name.as_str()));
        let unlisted = self.0.keys().filter(|it| it.len() == 1 && layer(&it[0]).is_none());
        let mut faults: Vec<_> = unlisted.map(|it| format!("{} has no layer", it[0])).collect();
        for (parent, siblings) in self.uses() {
            for ((from, to), evidence) in siblings {
                let is_forbidden = match parent[..] {
                    [] => layer(&from) >= layer(&to),
                    _ => independent.contains(&parent.join("::").as_str()),
                };
                faults.extend(is_forbidden.then(|| format!("{from} may not use {to}: {evidence}")));
            }
        }
        faults
    }
}

fn full_name(module: &[String]) -> String {
    module.iter().fold(ROOT.to_owned(), |name, segment| format!("{name}::{segment}"))
}

#[test]
fn the_other_crates_have_no_import_circle() {
    let (engine, mut faults) = (Path::new(env!("CARGO_MANIFEST_DIR")), Vec::new());
    let folders = engine.parent().unwrap().read_dir().unwrap().map(|entry| entry.unwrap().path());
    for folder in folders.filter(|folder| folder != engine && folder.join("Cargo.toml").exists()) {
        let benches = folder.join("benches").read_dir().into_iter().flatten().map(|it| it.unwrap().path());
        let roots =
            [folder.join("src")].into_iter().chain(benches).flat_map(|it| [it.join("lib.rs"), it.join("main.rs")]);
        let roots: Vec<_> = roots.filter(|root| root.exists()).collect();
        assert!(!roots.is_empty(), "{} has no root", folder.display());
        for root in roots {
            let name = folder.file_name().unwrap().display();
            faults.extend(Crate::read(&root).circles().iter().map(|fault| format!("{name}: {fault}")));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn the_engine_stands_in_layers_and_has_no_import_circle() {
    let engine = Crate::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/lib.rs"));
    let faults = [engine.circles(), engine.layer_faults(ENGINE_LAYERS, INDEPENDENT_CHILDREN)].concat();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn the_checker_finds_a_circle_however_it_is_spelt() {
    let circles = |code: &str| {
        let parent = "pub use a::A; pub struct Own(b::B); mod a { use super::b::B; }";
        Crate::parse(&format!("pub use p::A as Top; mod p {{ {parent} mod b {{ {code} }} }}"), Path::new("")).circles()
    };
    for code in [
        "use crate::p::a::A;",
        "use super::{Own, a::{self as other}};",
        "use super::A;",
        "use crate::Top;",
        "use super::a::*;",
        "use crate::p; fn f(_: Vec<p::a::A>) {}",
        "fn f() { println!(\"{}\", super::A::new()) }",
        "mod deep { fn f() { use super::super::A; } }",
    ] {
        assert_eq!(circles(code).len(), 2, "{code}");
    }
    for code in ["use super::Own;", "#[cfg(test)] mod tests { use crate::Top; }", "pub(crate) fn f(a: A) { a }"] {
        assert_eq!(circles(code), [""; 0], "{code}");
    }
    let through_root = "struct R(a::A); mod a { use crate::b::B; } mod b { use crate::R; } mod c { use crate::R; }";
    assert_eq!(Crate::parse(through_root, Path::new("")).circles().len(), 3);
}

#[test]
fn the_checker_finds_a_use_against_the_layers() {
    let code = "mod high { use crate::low::L; mod a { use super::b::B; } mod b {} } mod low {}";
    let faults = |layers, independent| Crate::parse(code, Path::new("")).layer_faults(layers, independent);
    let upward = ["high may not use low: crate::high has crate::low::L"];
    assert_eq!(faults(&[&["high"], &["low"]], &[]), [""; 0]);
    assert_eq!(faults(&[&["low"], &["high"]], &[]), upward);
    assert_eq!(faults(&[&["low", "high"]], &[]), upward);
    assert_eq!(faults(&[&["low"]], &[]), ["high has no layer"]);
    assert_eq!(faults(&[&["high"], &["low"]], &["high"]), ["a may not use b: crate::high::a has super::b::B"]);
}
