"""For each language, its tree-sitter grammar and the nodes that define a symbol."""

from dataclasses import dataclass
from pathlib import PurePath


@dataclass(frozen=True)
class Grammar:
    id: str
    """As the language server protocol names it."""
    extensions: str
    loader: str
    """`module:function`."""
    definitions: str
    """A query whose captures are named for the kind of symbol."""
    server: str | None = None
    """The value of `--lsp` that covers it."""


_PYTHON = """
(function_definition) @function (class_definition) @class (type_alias_statement) @type
(module (expression_statement (assignment left: (identifier)) @variable))
"""
_RUST = """
[(function_item) (function_signature_item)] @function (struct_item) @struct (enum_item) @enum (union_item) @union
(trait_item) @trait (impl_item) @impl (type_item) @type (mod_item) @module (macro_definition) @macro
[(const_item) (static_item)] @constant
"""
_C = """
(function_definition) @function (struct_specifier body: (_)) @struct (union_specifier body: (_)) @union
(enum_specifier body: (_)) @enum (type_definition) @type [(preproc_def) (preproc_function_def)] @macro
"""
_CPP = _C + "(class_specifier body: (_)) @class (namespace_definition) @namespace (alias_declaration) @type"
_JAVASCRIPT = """
[(function_declaration) (generator_function_declaration)] @function (class_declaration) @class
(method_definition) @method
(variable_declarator name: (identifier) value: [(arrow_function) (function_expression)]) @function
(program (lexical_declaration (variable_declarator name: (identifier)) @variable))
(export_statement (lexical_declaration (variable_declarator name: (identifier)) @variable))
"""
_TYPESCRIPT = f"""{_JAVASCRIPT}
(abstract_class_declaration) @class (interface_declaration) @interface (type_alias_declaration) @type
(enum_declaration) @enum (internal_module) @namespace [(method_signature) (abstract_method_signature)] @method
(public_field_definition value: (arrow_function)) @method
"""
_GO = """
(function_declaration) @function [(method_declaration) (method_elem)] @method [(type_spec) (type_alias)] @type
(source_file (const_declaration (const_spec) @constant)) (source_file (var_declaration (var_spec) @variable))
"""
_JAVA = """
[(class_declaration) (record_declaration)] @class [(interface_declaration) (annotation_type_declaration)] @interface
(enum_declaration) @enum [(method_declaration) (constructor_declaration)] @method
"""
_KOTLIN = "(class_declaration) @class (object_declaration) @object (function_declaration) @function (type_alias) @type"
_RUBY = "[(method) (singleton_method)] @method (class name: (_)) @class (module name: (_)) @module"

GRAMMARS = (
    Grammar("python", ".py .pyi", "tree_sitter_python:language", _PYTHON, "python"),
    Grammar("rust", ".rs", "tree_sitter_rust:language", _RUST, "rust"),
    Grammar("c", ".c", "tree_sitter_c:language", _C, "cpp"),
    Grammar("cpp", ".h .cc .cpp .cxx .hh .hpp .hxx", "tree_sitter_cpp:language", _CPP, "cpp"),
    Grammar("javascript", ".js .jsx .mjs .cjs", "tree_sitter_javascript:language", _JAVASCRIPT, "ts"),
    Grammar("typescript", ".ts .mts .cts", "tree_sitter_typescript:language_typescript", _TYPESCRIPT, "ts"),
    Grammar("typescriptreact", ".tsx", "tree_sitter_typescript:language_tsx", _TYPESCRIPT, "ts"),
    Grammar("go", ".go", "tree_sitter_go:language", _GO, "go"),
    Grammar("java", ".java", "tree_sitter_java:language", _JAVA, "java"),
    Grammar("kotlin", ".kt .kts", "tree_sitter_kotlin:language", _KOTLIN),
    Grammar("ruby", ".rb .rake", "tree_sitter_ruby:language", _RUBY),
)
_BY_EXTENSION = {extension: grammar for grammar in GRAMMARS for extension in grammar.extensions.split()}

SERVERS = {
    "rust": ("rust-analyzer",),
    "ts": ("typescript-language-server", "--stdio"),
    "python": ("pylsp",),
    "go": ("gopls",),
    "java": ("jdtls",),
    "cpp": ("clangd",),
}
SERVER_ALIASES = {"typescript": "ts", "c": "cpp"}


def grammar_of(path: str) -> Grammar | None:
    return _BY_EXTENSION.get(PurePath(path).suffix.lower())
