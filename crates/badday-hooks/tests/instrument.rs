//! Which functions a selector means, in source as people write it and as compilers leave it.

use badday_hooks::instrument;

/// The names of the wrapped functions. What comes out must parse, and keep its lines.
fn wrapped(path: &str, selector: &str, source: &str) -> String {
    let result = instrument(source, path, &[selector.to_owned()]).unwrap();
    instrument(&result.source, path, &[]).unwrap_or_else(|error| panic!("{error} in\n{}", result.source));
    assert_eq!(result.source.matches('\n').count(), source.matches('\n').count() + 1);
    let json = serde_json::to_value(result).unwrap();
    let names = json["functions"].as_array().unwrap().iter().map(|each| each["name"].as_str().unwrap());
    names.collect::<Vec<_>>().join(" ")
}

const SHOP: &str = r#"#!/usr/bin/env node
export function overloaded(id: string): void;
export function overloaded(id: unknown) { function nested() {} }
export const arrow = async <T,>(id: T): Promise<T> => id, cast = ((id) => ({})) satisfies Function
const local = () => {}
[1].forEach(local)
function renamed() {}
export { renamed as refund };
export const retried = withRetry(async () => {}), totals = items.map((each) => each);
export function _hidden() {}
export function* pages() {}
export async function main() {}
class Base { inherited() {} }
export class Shop extends Base {
  constructor() { super() }
  get total() { return 0 }
  pay(this: Shop, { cents } = {}) {}
  static open() { return super.open() }
  handle(@Body() body: Order, ...rest) {}
  field = () => {};
  static getInfo() { return { name: "pay", required: ["cents"], least: -1 } as const }
  describe = () => `Pays ` + "an order.";
  private check() {}
  #secret() {}
}
class Mail { send() {} }
export const mail = new Mail();
export const table = { get(id) {}, deep: { put: () => {} } };
export default function () {}
"#;

#[test]
fn a_whole_module_is_what_it_exports() {
    assert_eq!(
        wrapped("shop.ts", "shop", SHOP),
        "overloaded arrow cast refund retried Base.inherited Shop.pay Shop.open Shop.handle Shop.field Mail.send \
         table.get table.deep.put default"
    );
}

#[test]
fn a_name_reaches_any_function_of_that_name() {
    for (name, expected) in [
        ("nested", "nested"),
        ("local", "local"),
        ("_hidden", "_hidden"),
        ("getInfo", "Shop.getInfo"),
        ("pages", "pages"),
        ("refund", "refund"),
        ("renamed", "refund"),
        ("pay", "Shop.pay"),
        ("Shop.check", "Shop.check"),
        ("Shop", "Base.inherited Shop.pay Shop.open Shop.handle Shop.field"),
        ("mail", "Mail.send"),
        ("table.deep", "table.deep.put"),
        ("create_refund", ""),
    ] {
        assert_eq!(wrapped("shop.ts", &format!("shop:{name}"), SHOP), expected, "{name}");
    }
}

#[test]
fn a_handler_has_the_name_that_the_model_knows() {
    let source = r#"
        const refundTool = tool({ inputSchema, execute: async (input) => {} });
        const tools = { create_refund: refundTool, inline: ai.tool({ async *execute(input) {} }) };
        const a = tool({ name: "agents", execute: withRetry(async () => {}) });
        const b = tool(async () => {}, { name: "langchain" });
        const c = new DynamicStructuredTool({ name: "dynamic", func() {} });
        class D extends StructuredTool { name = "subclass"; async _call() {} }
        server.registerTool("served", {}, async () => {});
        const list = [{ name: "bare", description: "", handler: referred }];
        function referred() {}
        export function makeTools(db) { return { made: tool({ execute: () => db }) } }
        client.callTool({ name: "none", arguments: {} });
    "#;
    let all = "create_refund inline agents langchain dynamic subclass served bare made";
    assert_eq!(wrapped("agent.js", "agent", source), all);
    assert_eq!(wrapped("agent.js", "agent:refundTool", source), "create_refund");
    assert_eq!(wrapped("agent.js", "agent:tools", source), "create_refund inline");
}

#[test]
fn commonjs_exports_count_however_they_are_spelt() {
    for source in [
        "module.exports = { refund }; function refund() {} function other() {}",
        "module.exports = { async refund() {} }; return",
        "module.exports.refund = () => {}; with (a) {}",
        "'use strict'\nexports.refund = void 0; const refund = () => {}; exports.refund = refund;",
        "exports.refund = (0, ai_1.tool)({ execute: async () => {} });",
        "__filename = ''; (() => { module.exports = { refund }; function refund() {} })()",
        "(function (define) { define() })(function () { exports.refund = () => {} })",
        "Object.assign(exports, { refund() {} });",
        "__export(shop_exports, { refund: () => a }); const a = __name(() => {}, 'a');",
        "_export(exports, { get refund() { return refund } }); function refund() {}",
        "Object.defineProperty(exports, 'refund', { get: function () { return refund } }); function refund() {}",
    ] {
        assert_eq!(wrapped("shop.js", "shop", source), "refund", "{source}");
    }
}

#[test]
fn source_that_cannot_be_read_is_refused_with_the_cause() {
    let error = |source: &str| instrument(source, "shop.ts", &[]).unwrap_err();
    assert!(error("const a = 1;\nexport function (").starts_with("shop.ts:2: "));
    assert_eq!(error(&"(".repeat(1 << 20)), "shop.ts is nested more than 10000 deep");
    let deep = format!("export const f = (a) => {}a{}", "[".repeat(9_000), "]".repeat(9_000));
    assert_eq!(wrapped("shop.ts", "shop", &deep), "f");
}
