<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="sample" tests="1" skipped="0" failures="1" errors="0">
    <testsuite name="wire" tests="1" skipped="0" errors="0" failures="1">
        <properties>
            <property name="suite_digest" value="79237b30e3b7bf91a88d7c0af98a4354263a475c89eb6cf12492242114a75679"/>
            <property name="server_digest" value="4a2a47164957e81cf776aad2ccee62d0d99b6d83a0b7a2e4f25cfc1e144b80a6"/>
        </properties>
        <testcase name="wire/golden-wrong" classname="wire" time="0.090">
            <failure message="the reply is not the transcript&apos;s" type="GOLDEN-02">MUST GOLDEN-02: the reply is not the transcript&apos;s
Step: wrong.transcript:8: host   &gt; m${&amp;main},1
Expected: zz
Actual: 55
</failure>
        </testcase>
    </testsuite>
</testsuites>
