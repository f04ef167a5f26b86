<?xml version="1.0"?>
<target version="1.0">
  <architecture>avr</architecture>
  <feature name="avr">
    <reg name="r0" bitsize="8"/> <reg name="r1" bitsize="8"/> <reg name="r2" bitsize="8"/>
    <reg name="r3" bitsize="8"/> <reg name="r4" bitsize="8"/> <reg name="r5" bitsize="8"/>
    <reg name="r6" bitsize="8"/> <reg name="r7" bitsize="8"/> <reg name="r8" bitsize="8"/>
    <reg name="r9" bitsize="8"/> <reg name="r10" bitsize="8"/> <reg name="r11" bitsize="8"/>
    <reg name="r12" bitsize="8"/> <reg name="r13" bitsize="8"/> <reg name="r14" bitsize="8"/>
    <reg name="r15" bitsize="8"/> <reg name="r16" bitsize="8"/> <reg name="r17" bitsize="8"/>
    <reg name="r18" bitsize="8"/> <reg name="r19" bitsize="8"/> <reg name="r20" bitsize="8"/>
    <reg name="r21" bitsize="8"/> <reg name="r22" bitsize="8"/> <reg name="r23" bitsize="8"/>
    <reg name="r24" bitsize="8"/> <reg name="r25" bitsize="8"/> <reg name="r26" bitsize="8"/>
    <reg name="r27" bitsize="8"/> <reg name="r28" bitsize="8"/> <reg name="r29" bitsize="8"/>
    <reg name="r30" bitsize="8"/> <reg name="r31" bitsize="8"/> <reg name="sreg" bitsize="8"/>
    <reg name="sp" bitsize="16"/> <reg name="pc" bitsize="32"/>
  </feature>
</target>
