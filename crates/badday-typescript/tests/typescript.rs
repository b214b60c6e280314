//! Small projects, and what their tests print.

use badday_typescript::run_tests;

const IMPORT: &str =
    "import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, test, vi } from 'vitest';";

fn run(files: &[(&str, &str)]) -> (bool, String) {
    let files = files.iter().map(|(path, text)| ((*path).to_owned(), (*text).to_owned()));
    let report = run_tests(files.collect()).unwrap();
    (report.passed(), report.to_string())
}

fn run_file(code: &str) -> (bool, String) {
    run(&[("a.test.ts", &format!("{IMPORT}\n{code}"))])
}

#[track_caller]
fn assert_passes(body: &str) {
    let (passed, output) = run_file(&format!("test('one', async () => {{ {body} }});"));
    assert!(passed, "{body}\n{output}");
}

#[track_caller]
fn assert_fails(body: &str, message: &str) {
    let (passed, output) = run_file(&format!("test('one', async () => {{ {body} }});"));
    assert!(!passed && output.contains(message), "{body:.200}\n{output}");
}

#[test]
fn the_output_has_real_counts_and_messages() {
    let tests = "describe('sum', () => {
        test('adds', () => { console.log('sum', {of: [1, 'a']}); expect(1 + 1).toBe(3); });
        test.each([[1, 1], [2, 2]])('keeps %i', (a, b) => expect(a).toBe(b));
        it.skip('later', () => {});
    });";
    let output = run(&[
        ("a.test.ts", &format!("{IMPORT}\n{tests}")),
        ("b.spec.js", "import { test } from 'vitest'; test('fine', () => {});"),
        ("c.test.ts", "import './src/broken.js';"),
        ("src/broken.ts", "const a = 1;\nconst b: = 2;"),
    ]);
    let expected = "stdout | a.test.ts
sum { of: [ 1, 'a' ] }

 ❯ a.test.ts (4 tests | 1 failed | 1 skipped)
 ✓ b.spec.js (1 test)
 ❯ c.test.ts (0 tests)

 FAIL  a.test.ts > sum > adds
AssertionError: expected 2 to be 3 // Object.is equality

 FAIL  c.test.ts
SyntaxError: src/broken.ts:2:10: Unexpected token

 Test Files  2 failed | 1 passed (3)
      Tests  1 failed | 3 passed | 1 skipped (5)";
    assert_eq!(output, (false, expected.to_owned()));
}

#[test]
fn a_project_or_a_file_with_no_tests_fails() {
    assert_eq!(run(&[("a.ts", "")]), (false, "No test files found, exiting with code 1".to_owned()));
    let (passed, output) = run_file("// ok");
    assert!(!passed && output.contains("No test suite found in file a.test.ts"));
}

#[test]
fn imports_are_found_as_a_bundler_finds_them() {
    let test = "import { expect, test } from 'vitest';
        import { a, Shape } from '../src/a.js'; import { b } from '../src/b'; import c from '../src/c';
        import data from '../data.json'; import type { Gone } from './nowhere.js';
        test('sum', () => expect((a as Shape) + b + c + data.d).toBe(10));";
    let (passed, output) = run(&[
        ("test/a.test.ts", test),
        ("src/a.ts", "export type Shape = number; export const a: Shape = 1;"),
        ("src/b.js", "export const b = 2;"),
        ("src/c/index.ts", "export default 3;"),
        ("data.json", "{\"d\": 4}\n"),
    ]);
    assert!(passed, "{output}");
}

#[test]
fn there_are_no_files_packages_or_network() {
    for name in ["node:fs", "os", "std", "/etc/passwd", "../a.test.ts", "/runner.ts", "./missing.js"] {
        assert_fails(&format!("await import('{name}');"), &format!("Cannot find module '{name}'"));
    }
    assert_fails("require('fs');", "require is not defined");
    assert_fails("await fetch('/charges');", "TypeError: fetch failed");
    assert_passes("expect(process).toEqual({env: {}});");
}

#[test]
fn each_matcher_holds_and_fails_where_it_should() {
    let spy = "const spy = vi.fn(); spy(1); spy({a: 2}); const once = vi.fn(); once();";
    let rows = [
        ("NaN", "toBe", "NaN", "0"),
        ("{a: [1], b: undefined}", "toEqual", "{a: [1]}", "{a: [1, 2]}"),
        ("{a: 1, b: 2}", "toEqual", "{a: expect.any(Number), b: expect.anything()}", "{a: 1}"),
        ("new Map([[1, 2]])", "toEqual", "new Map([[1, 2]])", "new Map([[1, 3]])"),
        ("new Date(1)", "toEqual", "new Date(1)", "new Date(2)"),
        (
            "['ab']",
            "toEqual",
            "expect.arrayContaining([expect.stringMatching(/b/)])",
            "[expect.stringContaining('c')]",
        ),
        ("{a: undefined}", "toStrictEqual", "{a: undefined}", "{}"),
        ("{a: {b: 1, c: 2}}", "toMatchObject", "{a: {b: 1}}", "{a: {b: 2}}"),
        ("new TypeError()", "toBeInstanceOf", "Error", "RangeError"),
        ("2", "toBeGreaterThan", "1", "2"),
        ("2", "toBeLessThanOrEqual", "2", "1"),
        ("0.1 + 0.2", "toBeCloseTo", "0.3", "0.31"),
        ("'abc'", "toContain", "'bc'", "'d'"),
        ("[{a: 1}]", "toContainEqual", "{a: 1}", "{}"),
        ("[1]", "toHaveLength", "1", "2"),
        ("{a: {b: 1}}", "toHaveProperty", "'a.b', 1", "'a.c'"),
        ("'abc'", "toMatch", "/b/", "'d'"),
        ("() => { throw new TypeError('bad') }", "toThrow", "'ba'", "RangeError"),
        ("() => { throw new TypeError('bad') }", "toThrowError", "TypeError", "/good/"),
        ("spy", "toHaveBeenCalledTimes", "2", "1"),
        ("spy", "toHaveBeenCalledWith", "expect.objectContaining({a: 2})", "2"),
        ("spy", "toHaveBeenLastCalledWith", "{a: 2}", "1"),
        ("spy", "toHaveBeenNthCalledWith", "1, 1", "2, 1"),
    ];
    for (actual, matcher, right, wrong) in rows {
        assert_passes(&format!(
            "{spy} expect({actual}).{matcher}({right}); expect({actual}).not.{matcher}({wrong});"
        ));
        assert_fails(&format!("{spy} expect({actual}).{matcher}({wrong});"), "AssertionError: expected");
    }
    assert_passes("await expect(Promise.resolve(1)).resolves.toBe(1);");
    assert_passes("await expect(Promise.reject({code: 1})).rejects.toMatchObject({code: 1});");
    assert_fails("await expect(Promise.resolve(1)).rejects.toThrow();", "instead of rejecting");
    assert_fails("await expect(Promise.reject(1)).resolves.toBe(1);", "instead of resolving");
}

#[test]
fn hooks_spies_and_only_work() {
    let (passed, output) = run_file(
        "const seen: string[] = [], thing = { name: () => 'real' };
        afterEach(() => vi.restoreAllMocks());
        describe.only('inner', () => {
          beforeAll(() => seen.push('first')); beforeEach(() => seen.push('each')); afterAll(() => seen.push('last'));
          test('a', () => {
            vi.spyOn(thing, 'name').mockReturnValueOnce('once');
            expect([thing.name(), thing.name()]).toEqual(['once', 'real']);
          });
          test('b', () => expect(vi.isMockFunction(thing.name)).toBe(false));
        });
        test('left out', () => { throw 1; });
        test.only('after', () => expect(seen).toEqual(['first', 'each', 'each', 'last']));",
    );
    assert!(passed && output.ends_with("3 passed | 1 skipped (4)"), "{output}");
}

#[test]
fn time_and_chance_are_simulated() {
    assert_passes(
        "await new Promise((done) => setTimeout(done, 4000));
        expect(new Date().toISOString()).toBe('2026-03-02T09:00:04.000Z');
        expect(Math.random()).toBe(48271 / 0x7fffffff);",
    );
    assert_fails("await new Promise((done) => setTimeout(done, 6000));", "timed out");
    assert_fails(
        "setTimeout(() => { throw new Error('late'); }); await new Promise(() => {});",
        "Error: late",
    );
}

#[test]
fn code_that_never_ends_times_out() {
    for body in [
        "while (true) {}",
        "for (;;) try { for (;;) {} } catch {} finally { continue; }",
        "for (;;) await null;",
        "const again = () => { Promise.resolve().then(again); }; again(); await new Promise(() => {});",
        "await new Promise(() => {});",
        "setInterval(() => {}); await new Promise(() => {});",
        "/^(a+)+$/.test('a'.repeat(60) + 'b');",
    ] {
        assert_fails(body, "Test timed out");
    }
    let (_, output) = run_file("test('a', () => { for (;;); }); test('b', () => {});");
    assert!(output.ends_with("1 failed | 1 passed (2)"), "{output}");
    assert!(run_file("for (;;);").1.contains("timed out"));
    assert!(
        run_file("for (let i = 0; i < 500; i++) test('a', () => { for (;;); });")
            .1
            .ends_with("500 failed (500)")
    );
}

#[test]
fn memory_and_depth_are_limited() {
    for body in [
        "const all = []; for (;;) all.push(new Uint8Array(1 << 20));",
        "globalThis.all = []; for (;;) all.push('x'.repeat(1000) + all.length, {}, () => {});",
        "globalThis.list = null; for (;;) list = {list, more: [[], [], {}]};",
        "new ArrayBuffer(2 ** 30);",
        "let text = 'x'; for (;;) text += text;",
        "const fork = async () => { await null; fork(); fork(); }; fork(); await new Promise(() => {});",
    ] {
        assert_fails(body, "Error: ");
    }
    assert_fails("const deeper = (): number => deeper() + 1; deeper();", "Maximum call stack size exceeded");
    assert_fails("JSON.parse('['.repeat(1e6));", "Error: ");
    assert_fails(&" ".repeat(70_000), "larger than 64 KiB");
    assert!(run_file("test('a', () => { for (;;) console.log('x'); });").1.len() < 3000);
}

#[test]
fn source_that_is_nested_as_deep_as_it_can_be_is_an_error_and_no_crash() {
    let filled = |level: &str| level.repeat(65_000 / level.len());
    for level in ["(", "[", "{", "`${", "a<"] {
        assert_fails(&filled(level), "nested more than 500 deep");
    }
    // The count of brackets misses these.
    for level in ["!", "a=>", "a.", "new ", "(/*)*/", "[[[[[[[[']]]]]]]]',"] {
        assert_fails(&format!("{}a", filled(level)), "Error: ");
    }
}
