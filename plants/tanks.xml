<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="2.0" modelName="tanks" guid="{6f0c2a54-91be-4d37-a1c8-3e5b7d20c9f1}"
  description="A pump and two tanks in cascade, with overflow" generationTool="cloche" license="Apache-2.0">
  <CoSimulation modelIdentifier="tanks" canHandleVariableCommunicationStepSize="true"
    canNotUseMemoryManagementFunctions="true"/>
  <UnitDefinitions>
    <Unit name="s"><BaseUnit s="1"/></Unit>
    <Unit name="V"><BaseUnit kg="1" m="2" s="-3" A="-1"/></Unit>
  </UnitDefinitions>
  <LogCategories>
    <Category name="logStatusError"/>
  </LogCategories>
  <DefaultExperiment startTime="0" stopTime="600" stepSize="4"/>
  <ModelVariables>
    <ScalarVariable name="time" valueReference="0" causality="independent"
      description="Time"><Real unit="s"/></ScalarVariable>
    <ScalarVariable name="pump" valueReference="1" causality="input"
      description="The pump's voltage, which acts from 0 to 10"><Real unit="V" start="0"/></ScalarVariable>
    <ScalarVariable name="upper" valueReference="2" causality="output"
      description="The upper tank's true level"><Real unit="V"/></ScalarVariable>
    <ScalarVariable name="lower" valueReference="3" causality="output"
      description="The lower tank's true level"><Real unit="V"/></ScalarVariable>
    <ScalarVariable name="level" valueReference="4" causality="output"
      description="What the lower tank's sensor reads"><Real unit="V"/></ScalarVariable>
    <ScalarVariable name="spilled" valueReference="5" causality="output"
      description="All that has left over the lower tank's rim"><Real unit="V"/></ScalarVariable>
    <ScalarVariable name="k1" valueReference="6" causality="parameter" variability="fixed"
      description="The upper tank's outflow"><Real start="0.04" min="0"/></ScalarVariable>
    <ScalarVariable name="k2" valueReference="7" causality="parameter" variability="fixed"
      description="The lower tank's inflow"><Real start="0.04" min="0"/></ScalarVariable>
    <ScalarVariable name="k3" valueReference="8" causality="parameter" variability="fixed"
      description="The lower tank's outflow"><Real start="0.04" min="0"/></ScalarVariable>
    <ScalarVariable name="k4" valueReference="9" causality="parameter" variability="fixed"
      description="The pump's flow"><Real start="0.03" min="0"/></ScalarVariable>
    <ScalarVariable name="k5" valueReference="10" causality="parameter" variability="fixed"
      description="How much of the upper tank's overflow reaches the lower"><Real start="1" min="0"/></ScalarVariable>
    <ScalarVariable name="offset" valueReference="11" causality="parameter" variability="fixed"
      description="What the sensor reads in an empty tank"><Real unit="V" start="0"/></ScalarVariable>
    <ScalarVariable name="gain" valueReference="12" causality="parameter" variability="fixed"
      description="The sensor's scale"><Real start="1"/></ScalarVariable>
    <ScalarVariable name="ceiling" valueReference="13" causality="parameter" variability="fixed"
      description="The most that the sensor reads"><Real unit="V" start="10"/></ScalarVariable>
    <ScalarVariable name="upper0" valueReference="14" causality="parameter" variability="fixed"
      description="The upper level at the start"><Real unit="V" start="5"/></ScalarVariable>
    <ScalarVariable name="lower0" valueReference="15" causality="parameter" variability="fixed"
      description="The lower level at the start"><Real unit="V" start="5"/></ScalarVariable>
  </ModelVariables>
  <ModelStructure>
    <Outputs>
      <Unknown index="3" dependencies=""/>
      <Unknown index="4" dependencies=""/>
      <Unknown index="5" dependencies=""/>
      <Unknown index="6" dependencies=""/>
    </Outputs>
    <InitialUnknowns>
      <Unknown index="3"/>
      <Unknown index="4"/>
      <Unknown index="5"/>
      <Unknown index="6"/>
    </InitialUnknowns>
  </ModelStructure>
</fmiModelDescription>
