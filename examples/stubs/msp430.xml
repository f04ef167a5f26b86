<?xml version="1.0"?>
<target version="1.0">
  <architecture>msp430</architecture>
  <feature name="msp430">
    <reg name="pc" bitsize="16"/> <reg name="sp" bitsize="16"/> <reg name="sr" bitsize="16"/>
    <reg name="r3" bitsize="16"/> <reg name="r4" bitsize="16"/> <reg name="r5" bitsize="16"/>
    <reg name="r6" bitsize="16"/> <reg name="r7" bitsize="16"/> <reg name="r8" bitsize="16"/>
    <reg name="r9" bitsize="16"/> <reg name="r10" bitsize="16"/> <reg name="r11" bitsize="16"/>
    <reg name="r12" bitsize="16"/> <reg name="r13" bitsize="16"/> <reg name="r14" bitsize="16"/>
    <reg name="r15" bitsize="16"/>
  </feature>
</target>
