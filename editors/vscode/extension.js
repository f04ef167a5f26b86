// Gives VS Code the debug type `lanewise`. The work is all in `lanewise dap`.

const { execFile } = require("node:child_process");
const { promisify } = require("node:util");
const vscode = require("vscode");

/** @param {vscode.ExtensionContext} context */
exports.activate = (context) => {
  /** @type {vscode.DebugConfiguration} */
  const thisFile = context.extension.packageJSON.contributes.debuggers[0].initialConfigurations[0];
  context.subscriptions.push(
    vscode.debug.registerDebugConfigurationProvider("lanewise", {
      // With no launch.json, F5 brings a configuration that has no request.
      resolveDebugConfiguration: (_folder, given) => (given.request ? given : { ...given, ...thisFile }),
    }),
    vscode.debug.registerDebugAdapterDescriptorFactory("lanewise", {
      async createDebugAdapterDescriptor(session) {
        const settings = vscode.workspace.getConfiguration("lanewise", session.workspaceFolder);
        const lanewise = settings.get("path", "lanewise");
        // VS Code says nothing of an adapter that it cannot start.
        await promisify(execFile)(lanewise, ["--version"]).catch((error) => {
          throw new Error(`Cannot run ${lanewise}. Put it on PATH, or name it in the setting lanewise.path. (${error.message})`);
        });
        const lldbDap = settings.get("lldbDap", "");
        const env = lldbDap ? { LANEWISE_LLDB_DAP: lldbDap } : undefined;
        return new vscode.DebugAdapterExecutable(lanewise, ["dap"], { env });
      },
    }),
  );
};
