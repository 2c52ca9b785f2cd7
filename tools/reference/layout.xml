<doxygenlayout version="1.0">
  <!-- A header's page starts with its opening comment, which applies to all of its names. -->
  <group>
    <detaileddescription title="Overview"/>
    <memberdecl>
      <concepts visible="yes" title=""/>
      <classes visible="yes" title=""/>
      <functions title=""/>
      <variables title=""/>
      <enums title=""/>
      <typedefs title=""/>
      <defines title=""/>
    </memberdecl>
    <memberdef>
      <functions title=""/>
      <variables title=""/>
      <enums title=""/>
      <typedefs title=""/>
      <defines title=""/>
    </memberdef>
  </group>
</doxygenlayout>
