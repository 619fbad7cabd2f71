//! Reads a crate's source into a table of modules.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, ImplItem, Item, UseTree, Visibility};

/// The segments of a path, such as `["crate", "wire", "Event"]`.
pub type Segments = Vec<String>;

#[derive(Default)]
pub struct Crate {
    /// By their path from the crate's root.
    pub modules: BTreeMap<Segments, Module>,
    /// The file of each `macro_rules!`.
    pub macros: BTreeMap<String, PathBuf>,
}

#[derive(Default)]
pub struct Module {
    /// Relative to `src/`.
    pub file: PathBuf,
    pub definitions: BTreeSet<String>,
    /// Names that a macro call may define.
    pub macro_arguments: BTreeSet<String>,
    pub imports: BTreeMap<String, Segments>,
    pub globs: Vec<Segments>,
    /// Every path in its code, and in its private `use` lines.
    pub mentions: BTreeSet<Segments>,
    pub macro_calls: BTreeSet<String>,
    pub method_calls: BTreeSet<String>,
    /// The methods of its `impl` blocks without a trait, by the type's path.
    pub methods: BTreeMap<Segments, BTreeSet<String>>,
}

/// `root` is the crate's first file, relative to `src`.
pub fn read_crate(src: &Path, root: &Path) -> Crate {
    let mut parsed = Crate::default();
    let folder = root.with_file_name("");
    Reader { src, parsed: &mut parsed, name: Vec::new(), file: root.into(), folder }.read_file();
    parsed
}

/// Reads one module.
struct Reader<'a> {
    src: &'a Path,
    parsed: &'a mut Crate,
    name: Segments,
    file: PathBuf,
    /// Where the files of its child modules are.
    folder: PathBuf,
}

impl Reader<'_> {
    fn module(&mut self) -> &mut Module {
        self.parsed.modules.entry(self.name.clone()).or_default()
    }

    fn read_file(&mut self) {
        let path = self.src.join(&self.file);
        let text = fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        let file = syn::parse_file(&text).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        if !is_test(&file.attrs) {
            self.read_items(&file.items);
        }
    }

    fn read_items(&mut self, items: &[Item]) {
        self.module().file = self.file.clone();
        items.iter().for_each(|item| self.visit_item(item));
    }

    fn read_child(&mut self, child: &syn::ItemMod) {
        let folder = self.folder.join(child.ident.to_string());
        let file = match (&child.content, path_attribute(&child.attrs)) {
            (Some(_), _) => self.file.clone(),
            (None, Some(path)) => self.file.with_file_name(path),
            (None, None) if self.src.join(&folder).join("mod.rs").exists() => folder.join("mod.rs"),
            (None, None) => folder.with_extension("rs"),
        };
        let name = [&self.name[..], &[child.ident.to_string()]].concat();
        let mut reader = Reader { src: self.src, parsed: self.parsed, name, file, folder };
        match &child.content {
            Some((_, items)) => reader.read_items(items),
            None => reader.read_file(),
        }
    }

    fn read_use(&mut self, prefix: &[String], tree: &UseTree, visibility: &Visibility) {
        let extended = |ident: &syn::Ident| match ident.to_string() {
            name if name == "self" && !prefix.is_empty() => prefix.to_vec(),
            name => [prefix, &[name]].concat(),
        };
        let (path, rename) = match tree {
            UseTree::Path(path) => {
                return self.read_use(&extended(&path.ident), &path.tree, visibility);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.read_use(prefix, tree, visibility));
            }
            UseTree::Glob(_) => return self.module().globs.push(prefix.to_vec()),
            UseTree::Name(leaf) => (extended(&leaf.ident), None),
            UseTree::Rename(leaf) => (extended(&leaf.ident), Some(leaf.rename.to_string())),
        };
        if matches!(visibility, Visibility::Inherited) {
            self.module().mentions.insert(path.clone());
        }
        let name = rename.unwrap_or_else(|| path.last().unwrap().clone());
        self.module().imports.insert(name, path);
    }

    fn read_macro_item(&mut self, item: &syn::ItemMacro) {
        if let Some(name) = &item.ident {
            self.parsed.macros.insert(name.to_string(), self.file.clone());
            return;
        }
        let words = item.mac.tokens.clone().into_iter().filter_map(|token| ident(&token));
        self.module()
            .macro_arguments
            .extend(words.filter(|word| word.starts_with(char::is_uppercase)));
    }

    fn read_methods(&mut self, block: &syn::ItemImpl) {
        let (None, syn::Type::Path(owner)) = (&block.trait_, &*block.self_ty) else { return };
        let methods = self.module().methods.entry(segments(&owner.path)).or_default();
        for item in &block.items {
            if let ImplItem::Fn(method) = item {
                methods.insert(method.sig.ident.to_string());
            }
        }
    }

    /// Finds the paths and calls in a macro's tokens, which `syn` does not parse.
    fn read_tokens(&mut self, stream: TokenStream) {
        let tokens = Vec::from_iter(stream);
        let is = |position: usize, wanted: char| matches!(tokens.get(position), Some(TokenTree::Punct(punct)) if punct.as_char() == wanted);
        let mut next = 0;
        while next < tokens.len() {
            let start = next;
            next += 1;
            if let TokenTree::Group(group) = &tokens[start] {
                self.read_tokens(group.stream());
            }
            let Some(first) = ident(&tokens[start]) else { continue };
            let mut path = vec![first];
            while is(next, ':')
                && is(next + 1, ':')
                && let Some(segment) = tokens.get(next + 2).and_then(ident)
            {
                path.push(segment);
                next += 3;
            }
            let last = path.last().unwrap().clone();
            let is_call = matches!(tokens.get(next), Some(TokenTree::Group(_)));
            let is_member = is(start.wrapping_sub(1), '.') && !is(start.wrapping_sub(2), '.');
            if is(next, '!') && !is(next + 1, '=') {
                self.module().macro_calls.insert(last);
            } else if is_member && is_call {
                self.module().method_calls.insert(last);
            } else if !is_member
                && (path.len() > 1 || is_call || last.starts_with(char::is_uppercase))
            {
                self.module().mentions.insert(path);
            }
        }
    }
}

impl Visit<'_> for Reader<'_> {
    fn visit_item(&mut self, item: &Item) {
        let (attributes, name) = describe(item);
        if is_test(attributes) {
            return;
        }
        self.module().definitions.extend(name.map(ToString::to_string));
        match item {
            Item::Mod(child) => return self.read_child(child),
            Item::Use(line) => return self.read_use(&[], &line.tree, &line.vis),
            Item::Macro(item) => self.read_macro_item(item),
            Item::Impl(block) => self.read_methods(block),
            _ => {}
        }
        visit::visit_item(self, item);
    }

    fn visit_impl_item_fn(&mut self, method: &syn::ImplItemFn) {
        if !is_test(&method.attrs) {
            visit::visit_impl_item_fn(self, method);
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.leading_colon.is_none() {
            self.module().mentions.insert(segments(path));
        }
        visit::visit_path(self, path);
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        self.module().method_calls.insert(call.method.to_string());
        visit::visit_expr_method_call(self, call);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.module().macro_calls.extend(segments(&call.path).pop());
        self.read_tokens(call.tokens.clone());
    }

    /// The words of an attribute are not names in the module.
    fn visit_attribute(&mut self, attribute: &Attribute) {
        if let syn::Meta::List(list) = &attribute.meta
            && !["cfg", "derive"].iter().any(|name| list.path.is_ident(name))
        {
            self.read_tokens(list.tokens.clone());
        }
    }

    /// `pub(super)` names a module without using it.
    fn visit_visibility(&mut self, _: &Visibility) {}
}

/// An item's attributes, and the name that it defines.
fn describe(item: &Item) -> (&[Attribute], Option<&syn::Ident>) {
    match item {
        Item::Const(item) => (&item.attrs, Some(&item.ident)),
        Item::Enum(item) => (&item.attrs, Some(&item.ident)),
        Item::Fn(item) => (&item.attrs, Some(&item.sig.ident)),
        Item::Static(item) => (&item.attrs, Some(&item.ident)),
        Item::Struct(item) => (&item.attrs, Some(&item.ident)),
        Item::Trait(item) => (&item.attrs, Some(&item.ident)),
        Item::Type(item) => (&item.attrs, Some(&item.ident)),
        Item::Union(item) => (&item.attrs, Some(&item.ident)),
        Item::Macro(item) => (&item.attrs, item.ident.as_ref()),
        Item::Impl(item) => (&item.attrs, None),
        Item::Mod(item) => (&item.attrs, None),
        Item::Use(item) => (&item.attrs, None),
        _ => (&[], None),
    }
}

fn is_test(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| match &attribute.meta {
        syn::Meta::List(list) if list.path.is_ident("cfg") => {
            let condition = list.tokens.to_string().replace(' ', "");
            condition == "test" || condition.starts_with("all(test,")
        }
        meta => meta.path().is_ident("test"),
    })
}

fn path_attribute(attributes: &[Attribute]) -> Option<String> {
    let attribute = attributes.iter().find(|attribute| attribute.path().is_ident("path"))?;
    match &attribute.meta.require_name_value().ok()?.value {
        syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(path), .. }) => Some(path.value()),
        _ => None,
    }
}

fn segments(path: &syn::Path) -> Segments {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}

fn ident(token: &TokenTree) -> Option<String> {
    match token {
        TokenTree::Ident(ident) => Some(ident.to_string()),
        _ => None,
    }
}
