// E2B's JavaScript SDK. test_e2b.py starts the server, and runs this.
import assert from "node:assert/strict";
import { randomBytes, randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

const { SDK_FOLDER, SMALL_KEY, REACH, ODD_NAMES, E2B_API_URL, E2B_SANDBOX_URL } = process.env;
assert(E2B_API_URL && E2B_SANDBOX_URL, "without these, the SDK would call E2B's own service");
const e2b = createRequire(SDK_FOLDER)("e2b");
const { Sandbox } = e2b;

const box = await Sandbox.create({ envs: { SHARED: "by all" } });
after(() => box.kill());

const output = async (sandbox, script, options) =>
  (await sandbox.commands.run(script, options)).stdout;
const ids = async (pages) => (await pages.nextItems()).map((each) => each.sandboxId);
const bytes = (text) => new TextEncoder().encode(text);

async function until(condition) {
  for (const last = Date.now() + 20000; !(await condition()); await sleep(10))
    assert(Date.now() < last, `gave up waiting for ${condition}`);
}

test("create, connect, time-out, metrics and kill", async () => {
  const sandbox = await Sandbox.create({ timeoutMs: 100000, metadata: { team: "red" } });
  const info = await sandbox.getInfo();
  assert.deepEqual([info.templateId, info.metadata], ["base", { team: "red" }]);
  const again = await Sandbox.connect(sandbox.sandboxId, { timeoutMs: 900000 });
  assert((await again.getInfo()).endAt > info.endAt);
  assert.equal((await again.getMetrics()).at(-1).memTotal, 2 ** 31);
  const command = await again.commands.run("sleep 1000", { background: true });
  await sandbox.setTimeout(0);
  await assert.rejects(command.wait(), e2b.TimeoutError);
  assert.deepEqual([await sandbox.isRunning(), await sandbox.kill()], [false, false]);
  await assert.rejects(sandbox.getInfo(), e2b.SandboxNotFoundError);
  await assert.rejects(sandbox.commands.run("true"), e2b.TimeoutError);
  await assert.rejects(sandbox.files.read("x"), e2b.TimeoutError);
});

test("lists, pauses and waking", async () => {
  const metadata = { "odd key&=": `a b+c%20&d=${randomUUID()} 猫` };
  const first = await Sandbox.create({ metadata });
  const lifecycle = { onTimeout: "pause", autoResume: true };
  const second = await Sandbox.create({ metadata, lifecycle });
  const pages = Sandbox.list({ query: { metadata }, limit: 1 });
  assert.deepEqual([await ids(pages), await ids(pages)], [[second.sandboxId], [first.sandboxId]]);
  assert(!pages.hasNext);
  assert.deepEqual([await first.pause(), await first.pause()], [true, false]);
  const paused = () => ids(Sandbox.list({ query: { metadata, state: ["paused"] } }));
  assert.deepEqual(await paused(), [first.sandboxId]);
  assert.equal(await output(await first.connect(), "echo back"), "back\n");
  await second.setTimeout(0);
  await until(async () => (await paused()).length);
  assert.equal(await output(second, "echo awake"), "awake\n");
  assert.deepEqual(await Promise.all([first.kill(), second.kill()]), [true, true]);
});

test("commands", async () => {
  const options = { envs: { OWN: "猫" }, cwd: "/tmp" };
  assert.equal(await output(box, "echo $SHARED $OWN $PWD", options), "by all 猫 /tmp\n");
  await assert.rejects(box.commands.run("echo why >&2; exit 3"), { exitCode: 3, stderr: "why\n" });
  await assert.rejects(box.commands.run("sleep 1000", { timeoutMs: 300 }), e2b.TimeoutError);
  await until(async () => !(await box.commands.list()).length);
  const first = await box.commands.run("cat", { background: true, stdin: true });
  await first.disconnect();
  const second = await box.commands.connect(first.pid);
  await box.commands.sendStdin(first.pid, "heard");
  const input = box.commands.streamInput(first.pid);
  await input.send(" at once");
  await until(() => second.stdout === "heard at once");
  await input.close();
  await box.commands.closeStdin(first.pid);
  assert.equal((await second.wait()).exitCode, 0);
  const idle = await box.commands.run("sleep 1000", { background: true });
  assert.equal((await box.commands.list())[0].pid, idle.pid);
  assert.deepEqual([await idle.kill(), await idle.kill()], [true, false]);
});

test("terminals", async () => {
  let shown = "";
  const onData = (data) => void (shown += Buffer.from(data));
  const first = await box.pty.create({ rows: 24, cols: 80, onData });
  await first.disconnect();
  const second = await box.pty.connect(first.pid, { onData });
  await box.pty.resize(first.pid, { rows: 31, cols: 101 });
  await box.pty.sendInput(first.pid, bytes("stty size; exit\n"));
  await second.wait();
  assert.match(shown, /31 101\r\n/);
});

for (const how of [{}, { useOctetStream: true }, { gzip: true }])
  test(`files with ${JSON.stringify(how)}`, async () => {
    for (const data of [Buffer.of(), Buffer.from("\r\n--"), randomBytes(5 << 20)]) {
      await box.files.write("new/file", new Blob([data]), how);
      assert(data.equals(await box.files.read("new/file", { format: "bytes" })));
    }
    const names = [...JSON.parse(ODD_NAMES), ...Array(30).keys()].map(String);
    const files = names.map((name) => ({ path: `odd/${name}`, data: name }));
    const written = await box.files.writeFiles(files, how);
    assert.deepEqual(await Promise.all(written.map(({ path }) => box.files.read(path))), names);
    assert.deepEqual((await box.files.list("odd")).map(({ name }) => name).sort(), names.sort());
    await box.files.remove("odd");
  });

test("folders, links and signed URLs", async () => {
  assert.deepEqual([await box.files.makeDir("a/b"), await box.files.makeDir("a")], [true, false]);
  await box.files.rename("a", "c");
  await box.commands.run("ln -s c link");
  assert.equal((await box.files.getInfo("link")).symlinkTarget, "/home/user/c");
  await assert.rejects(box.files.read("a"), e2b.FileNotFoundError);
  const body = new FormData();
  body.append("file", "signed");
  assert((await fetch(await box.uploadUrl("link/up"), { method: "POST", body })).ok);
  const url = await box.downloadUrl("c/up", { useSignatureExpiration: 100 });
  assert.equal(await (await fetch(url)).text(), "signed");
  const expired = await box.downloadUrl("c/up", { useSignatureExpiration: -100 });
  for (const bad of [expired, url.replace("up", "down")])
    assert.equal((await fetch(bad)).status, 401);
});

test("watches", async () => {
  const heard = [];
  await box.files.makeDir("watched/deep");
  const onEvent = ({ type, name }) => void heard.push(`${type} ${name}`);
  const watch = await box.files.watchDir("watched", onEvent, { recursive: true });
  await box.commands.run("echo text >watched/deep/a; rm watched/deep/a");
  await until(() => heard.length >= 3);
  assert.deepEqual(heard, ["create deep/a", "write deep/a", "remove deep/a"]);
  await watch.stop();
});

test("git, and a port inside", async () => {
  await box.files.write("site/page", "from inside");
  await box.git.init("site");
  await box.git.add("site");
  await box.git.commit("site", "first", { authorName: "A", authorEmail: "a@example.com" });
  assert((await box.git.status("site")).isClean);
  await box.commands.run("cd site; python3 -m http.server -b 127.0.0.1 &");
  const headers = {
    "E2b-Sandbox-Id": box.sandboxId,
    "E2b-Sandbox-Port": "8000",
    "E2B-Traffic-Access-Token": box.trafficAccessToken,
  };
  const page = async () => (await fetch(`${E2B_SANDBOX_URL}/page`, { headers })).text();
  await until(async () => (await page()) === "from inside");
});

test("narrowing, and no widening", async () => {
  for (const [options, reached] of [
    [{ allowInternetAccess: false }, ""],
    [{ network: { allowOut: ["two.test"], denyOut: [e2b.ALL_TRAFFIC] } }, "two\n"],
    [{ metadata: { "cloche.policy": '{"allow": ["one.test"]}' } }, "one\n"],
  ]) {
    const sandbox = await Sandbox.create("online", options);
    assert.equal(await output(sandbox, REACH), reached);
    await sandbox.kill();
  }
  await assert.rejects(Sandbox.create({ network: { allowOut: ["one.test"] } }), /cannot widen/);
});

test("refusals", async () => {
  await assert.rejects(Sandbox.create({ apiKey: "e2b_" + "0".repeat(40) }), e2b.AuthenticationError);
  await assert.rejects(Sandbox.create("nothing"), /404: .*nothing/);
  const only = await Sandbox.create({ apiKey: SMALL_KEY });
  await assert.rejects(Sandbox.create({ apiKey: SMALL_KEY, retries: 0 }), e2b.RateLimitError);
  await only.kill();
  for (const call of [
    () => box.fork(),
    () => box.createSnapshot(),
    () => box.updateNetwork({ allowOut: [] }),
    () => box.pause({ keepMemory: false }),
    () => Sandbox.create({ mcp: { a: {} } }),
    () => e2b.Template.build(e2b.Template().fromBaseImage(), "a"),
    () => e2b.Volume.create("a"),
    () => e2b.Secret.create("a", "b"),
  ])
    await assert.rejects(call, /cloche does not support/, String(call));
});
