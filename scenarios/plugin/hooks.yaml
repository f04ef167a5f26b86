version: 1
profile: plugin
verbs:
  # Every breakpoint that a plugin has asked for so far.
  hooks:
    steps:
      - let: all = []
      - for: each in actions()
        steps:
          - let: all = all + (each.breakpoints or [])
    gives: all

  # An object with some keys added or replaced.
  with:
    takes: [json, changes]
    gives: object(pairs(json) + changes)

  without:
    takes: [json, keys]
    gives: object([it for it in pairs(json) if it[0] not in keys])

  # The keys of a breakpoint's two locators: by name, and by address.
  locators:
    gives: "[traits().by_name, traits().by_address]"

  # Reports the hook that the host is at in these words, and expects the plugin to get on with it.
  understands:
    takes: [json]
    steps:
      - check: report_hit(json)
        says: the plugin refuses a valid hit
      - do: activate()

scenarios:
  - id: announced
    title: "`qSupported` announces the plugins, whatever the client offers and whenever it asks"
    clauses: [PLUGIN-01]
    steps:
      - do: initialize()
        on: host
      - for: offer in ['qSupported', 'qSupported:multiprocess+;swbreak+']
        steps:
          - send: "{offer}"
          - check: supports('accelerator-plugins') or supports('gpu-plugins')
            says: a later `qSupported` no longer announces the plugins

  - id: initialize
    title: Initialising gives a plugin's first actions
    clauses: [PLUGIN-02, ALWAYS-20, ALWAYS-08]
    steps:
      - do: initialize()
      - check: "[it for it in actions() if not it.plugin_name] == []"
        says: a plugin has an empty name, so no hit can be sent to it
      - do: nothing_pending()

  - id: initialize-first
    title: Plugins initialise before `?` too, where LLDB's documentation puts the packet
    clauses: [PLUGIN-02]
    start: connected
    steps:
      - send: QStartNoAckMode
      - send: qSupported:swbreak+
        on: host
      - do: initialize()
      - do: still_answers()
      - do: activate()

  - id: initialize-leaves-the-host
    title: Initialising does not move the host
    clauses: [PLUGIN-02]
    steps:
      - let: before = [pc(), sp(), threads()]
      - do: initialize()
      - do: let_run()
      - check: "[pc(), sp(), threads()] == before"
        says: initialising changed the host's pc, stack pointer or threads

  - id: initialize-twice
    title: A second initialisation is answered, and does not spoil the first
    clauses: [PLUGIN-21, ALWAYS-23]
    steps:
      - do: initialize()
      - send: "{prefix()}Initialize"
        expect: [<json>, <error>]
      - do: activate()

  - id: hit
    title: The first hook is reached, and its hit is answered
    clauses: [PLUGIN-03, ALWAYS-21, ALWAYS-22]
    steps:
      - let: request = run_to_hook()
      - check: report_hit(request)
        says: the reply to the hit is not JSON
      - do: nothing_pending()

  - id: hit-leaves-the-host-stopped
    title: Whatever `auto_resume_native` says, the server itself leaves the host at the hook
    clauses: [PLUGIN-03]
    steps:
      - let: request = run_to_hook()
      - let: before = [pc(), sp()]
      - do: report_hit(request)
      - do: let_run()
      - do: still_answers()
      - check: "[pc(), sp()] == before"
        says: the host moved while its hit was answered

  - id: activates
    title: The hooks lead to a connection
    clauses: [PLUGIN-04, ALWAYS-23, ALWAYS-24]
    steps:
      - check: await_url()
        says: the plugin's `connect_url` is empty

  - id: activates-after-a-stop
    title: The plugin still activates when the user has stepped the host first
    clauses: [PLUGIN-04]
    steps:
      - do: initialize()
      - needs: not [it for it in actions() if it.connect_info]
        says: the plugin connects before the host runs
      - do: step()
      - do: step()
      - do: activate()

  - id: hooks-on-instructions
    title: Each hook lies at the start of an instruction, in executable memory
    clauses: [PLUGIN-09]
    steps:
      - do: await_url()
      - for: address in [hook_address(it) for it in hooks() if hook_address(it) != null]
        steps:
          - check: instruction(address).starts_here != false
            says: a hook lies inside an instruction
          - let: region = ask('qMemoryRegionInfo:{address}')
          - if: region and not is_error(region)
            check: "'x' in '{fields(region).permissions}'"
            says: a hook lies in memory that is not code

  - id: hook-identifiers
    title: No two of a plugin's breakpoints have one identifier
    clauses: [PLUGIN-10]
    steps:
      - do: await_url()
      - let: seen = []
      - for: each in actions()
        steps:
          - for: hook in each.breakpoints
            steps:
              - check: "[each.plugin_name, hook.identifier] not in seen"
                says: a plugin uses a breakpoint's identifier again
              - let: seen = seen + [[each.plugin_name, hook.identifier]]

  - id: name-is-kept
    title: The actions that answer a hit are in the name of the plugin that was hit
    clauses: [PLUGIN-13, PLUGIN-23]
    steps:
      - do: await_url()
      - let: renamed = [it.reply.actions for it in hits() if it.reply.actions and it.reply.actions.plugin_name != it.request.plugin_name]
      - check: "[it.plugin_name for it in renamed if it.breakpoints] == []"
        says: breakpoints are set in another plugin's name
      - check: "[it.plugin_name for it in renamed if it.connect_info] == []"
        clause: PLUGIN-23
        says: the device is offered in another plugin's name

  - id: hit-for-unknown-plugin
    title: A hit for a plugin that does not exist gets an error
    clauses: [PLUGIN-11]
    steps:
      - let: request = run_to_hook()
      - send: "{prefix()}BreakpointHit:{escape(with(request, [['plugin_name', 'no-such-plugin']]))}"
        expect: <error>
      - do: understands(request)

  - id: hit-not-json
    title: A hit that is not a JSON object gets an error
    clauses: [PLUGIN-11]
    steps:
      - let: request = run_to_hook()
      - for: text in ['', 'not json', '[]', '{request}'[:-1]]
        steps:
          - send: "{prefix()}BreakpointHit:{escape(text)}"
            expect: <error>
      - do: understands(request)

  - id: hit-lacks-a-key
    title: A hit without one of its required keys gets an error
    clauses: [PLUGIN-11]
    steps:
      - let: request = run_to_hook()
      - for: key in ['plugin_name', 'breakpoint']
        steps:
          - send: "{prefix()}BreakpointHit:{escape(without(request, [key]))}"
            expect: <error>
      - do: understands(request)

  - id: hit-with-nulls
    title: The locator that a breakpoint does not use may be `null`
    clauses: [PLUGIN-12]
    steps:
      - let: request = run_to_hook()
      - let: nulls = [[key, request.breakpoint[key]] for key in locators()]
      - do: understands(with(request, [['breakpoint', with(request.breakpoint, nulls)]]))

  - id: hit-without-locators
    title: A hit needs only the breakpoint's identifier, and no locator
    clauses: [PLUGIN-21]
    steps:
      - needs: traits().is_stock
        says: only LLDB's own documents make the locators optional
      - let: request = run_to_hook()
      - do: understands(with(request, [['breakpoint', without(request.breakpoint, locators())]]))

  - id: hit-with-unknown-keys
    title: Keys from a later LLDB are ignored, even with characters that need escaping
    clauses: [PLUGIN-12]
    steps:
      - let: request = run_to_hook()
      - let: more = [['from_the_future', ['#$*}', 1]]]
      - do: understands(with(request, more + [['breakpoint', with(request.breakpoint, more)]]))

  - id: hit-in-another-order
    title: The order of a hit's keys, and the space between them, do not matter
    clauses: [PLUGIN-12]
    steps:
      - let: request = run_to_hook()
      - let: rest = '{without(request, ['symbol_values'])}'
      - do: understands('{{ "symbol_values" :{request.symbol_values} , {rest[1:]}')

  - id: hit-with-unresolved-symbols
    title: A hit whose symbols could not be found is answered
    clauses: [PLUGIN-12]
    steps:
      - let: request = run_to_hook()
      - needs: request.symbol_values
        says: the first hook asks for no symbols
      - let: unresolved = [with(it, [['value', null]]) for it in request.symbol_values]
      - send: "{prefix()}BreakpointHit:{escape(with(request, [['symbol_values', unresolved]]))}"
        expect: [<json>, <error>]
      - do: still_answers()

  - id: hit-with-negative-address
    title: An address that LLDB writes as a negative number is accepted
    clauses: [PLUGIN-21]
    steps:
      - needs: traits().signs_addresses
        says: the dialect's client writes no negative address
      - let: request = run_to_hook()
      - let: high = [[locators()[0], null], [locators()[1], object([['load_address', -4096]])]]
      - check: report_hit(with(request, [['breakpoint', with(request.breakpoint, high)]]))
        says: the plugin refuses a negative `load_address`

  - id: hit-for-unknown-breakpoint
    title: A hit with an identifier that the plugin never gave does no harm
    clauses: [PLUGIN-21]
    steps:
      - let: request = run_to_hook()
      - let: unknown = with(request.breakpoint, [['identifier', 987654]])
      - send: "{prefix()}BreakpointHit:{escape(with(request, [['breakpoint', unknown]]))}"
        expect: [<json>, <error>]
      # A plugin that does not look at identifiers has now acted, and need not act again.
      - do: understands(request)
        if: not (body.actions.connect_info or body.actions.breakpoints)

  - id: hit-repeated
    title: The server survives a hit that is reported twice
    clauses: [PLUGIN-21, ALWAYS-23]
    steps:
      - let: request = run_to_hook()
      - do: report_hit(request)
      - send: "{prefix()}BreakpointHit:{escape(request)}"
        expect: [<json>, <error>]
      - do: still_answers()
